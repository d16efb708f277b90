<?php
// Usage: client.php SOCKET SCRIPT COUNT. Makes numbered FastCGI requests, one after another.
function record($type, $body) { return pack('CCnnxx', 1, $type, 1, strlen($body)) . $body; }

for ($number = 0; $number < $argv[3]; $number++) {
    $parameters = '';
    foreach (['REQUEST_METHOD' => 'GET', 'SCRIPT_FILENAME' => $argv[2], 'NUMBER' => "$number"] as $name => $value)
        $parameters .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
    $server = stream_socket_client("unix://$argv[1]") or exit(1);
    fwrite($server, record(1, pack('nx6', 1)) . record(4, $parameters) . record(4, '') . record(5, ''));
    stream_get_contents($server);
}
