<?php
// Usage: parse.php SECONDS [CHAINS]. Parses and prints PHP-Parser's own sources. With CHAINS, it writes Excimer's samples
// there, and sleeps for a moment in each.
require 'PhpParser/autoload.php';

function take_sample($log) {
    foreach ($log as $entry) {
        $names = array_map(fn($frame) => match (true) {
            isset($frame['closure_line']) => '{closure}',
            isset($frame['function']) => ltrim(($frame['class'] ?? '') . "::$frame[function]", ':'),
            default => $frame['file'],
        } . ":$frame[line]", $entry->getTrace());
        file_put_contents($GLOBALS['argv'][2], implode(';', array_reverse($names)) . "\n", FILE_APPEND);
    }
    usleep(100);
}

if (isset($argv[2])) {
    $profiler = new ExcimerProfiler;
    $profiler->setEventType(EXCIMER_CPU);
    $profiler->setPeriod(0.005);
    $profiler->setFlushCallback('take_sample', 1);
    $profiler->start();
}
$parser = new PhpParser\Parser\Php7(new PhpParser\Lexer);
$folder = dirname(stream_resolve_include_path('PhpParser/autoload.php'));
for ($deadline = microtime(true) + $argv[1]; microtime(true) < $deadline;) {
    foreach (glob("$folder/{,*/}*.php", GLOB_BRACE) as $file) {
        $traverser = new PhpParser\NodeTraverser;
        $traverser->addVisitor(new PhpParser\NodeVisitor\NameResolver);
        (new PhpParser\PrettyPrinter\Standard)->prettyPrintFile($traverser->traverse($parser->parse(file_get_contents($file))));
    }
}
