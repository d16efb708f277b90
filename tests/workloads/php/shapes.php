<?php
// Usage: shapes.php MODE SECONDS. Each mode has a profile that is known by construction.
namespace Shop;

function cpu_time() {
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec'] + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
}

function spin() {
    for ($i = 0, $sum = 1; $i < 20000; $i++) $sum = ($sum * 3 + $i) % 1000003;
    return $sum;
}

function burn($seconds) {
    for ($deadline = cpu_time() + $seconds, $sum = 0; cpu_time() < $deadline;) $sum += spin();
    return $sum;
}

function inner($work) { yield $work(); }
function middle($work) { yield from inner($work); }
function outer($work) { yield from middle($work); }

trait Taxed {
    function ten($seconds) {
        foreach (outer(fn() => burn($seconds * 0.1)) as $_);
    }
}

class Cart {
    use Taxed;

    static function sixty($seconds) { burn($seconds * 0.6); }

    function thirty($seconds) {
        \array_map(function ($share) use ($seconds) { burn($seconds * $share); }, [0.3]);
    }

    function round($seconds) {
        self::sixty($seconds);
        $this->thirty($seconds);
        $this->ten($seconds);
    }
}

function split($seconds) {
    echo "ready\n";
    for ($rounds = ceil($seconds / 0.1); $rounds > 0; $rounds--) (new Cart)->round(0.1);
}

function digest($seconds) {
    for ($deadline = cpu_time() + $seconds, $text = random_bytes(1 << 16); cpu_time() < $deadline;) gzdeflate($text);
}

function in_fiber($seconds) { burn($seconds); }
function fiber($seconds) { (new \Fiber('Shop\in_fiber'))->start($seconds); }

class Cycle {
    public $self;
    function __construct(public $seconds) { $this->self = $this; }
    function __destruct() { burn($this->seconds); }
}

function tidy() { gc_collect_cycles(); }

// Half of the time is a destructor's that the collector calls, and half is no collection at all.
function collect($seconds) {
    new Cycle($seconds / 2);
    tidy();
    burn($seconds / 2);
}

function descend($levels, $seconds) { $levels ? descend($levels - 1, $seconds) : burn($seconds); }
function deep($seconds) { descend(3000, $seconds); }

// Prints the frames that it then sleeps in. An entry of a backtrace has the place of its call, in the next function.
function rest() {
    $place = __FILE__ . ':' . (__LINE__ + 8);
    $text = '';
    foreach (debug_backtrace() as $call) {
        $name = preg_match('/{closure/', $call['function']) ? '{closure}' : ltrim(strtok($call['class'] ?? '', "\0") . "::$call[function]", ':');
        $text .= rtrim("$name $place") . "\n";
        $place = isset($call['file']) ? "$call[file]:$call[line]" : '';
    }
    file_put_contents('expected', $text . __FILE__ . " $place\n");
    echo "ready\n"; sleep(600);
}

function park() {
    $parker = new class {
        function __call($name, $arguments) {
            $pair = [1, 2];
            usort($pair, function () {
                foreach (outer('Shop\rest') as $_);
            });
        }
    };
    $parker->missing();
}

// Under php-fpm, each request compiles two functions that have its number.
function request($number) {
    eval("function outer$number() { inner$number(); } function inner$number() { Shop\\burn(0.004); }");
    ("outer$number")();
}

$mode = PHP_SAPI === 'cli' ? "Shop\\$argv[1]" : 'Shop\request';
$mode(+($argv[2] ?? $_SERVER['NUMBER']));
