# Usage: shapes.pl SECONDS [fork|thread|sleep|deep|churn]
#
# Spends that CPU time in each of many kinds of call, and prints what `caller` says of each, outermost first.
# It needs no module, so that miniperl runs it too.
package Shapes;

my ($seconds, $mode) = @ARGV;
$| = 1;

sub spin {
    my (@names, @lines);
    for (my $i = 0; my @call = caller $i; $i++) {
        unshift @names, $call[3];
        unshift @lines, $call[2];
    }
    shift @lines if $mode eq 'thread';
    print join(';', $mode eq 'thread' ? () : '(main)', @names), "\t@lines\n" unless $mode eq 'churn';
    return select undef, undef, undef, $seconds if $mode eq 'sleep';
    open my $stat, '<', '/proc/thread-self/schedstat' or die;
    for (my ($start, $now); ($now - $start) / 1e9 < $seconds; $start ||= $now) {
        my $sum; $sum += $_ for 1 .. 20000;
        sysseek $stat, 0, 0; sysread $stat, $now, 99;
    }
    0;
}

sub Thing::method { spin() }
sub Thing::DESTROY { eval { spin() } }
sub Tied::TIESCALAR { bless [], 'Tied' }
sub Tied::FETCH { spin() }
sub compare { spin() }
sub target { spin() }
sub jumps { goto &target }
sub descend { $_[0] ? descend($_[0] - 1) : spin() }
my sub lexical { spin() }

sub through_xs {
    require List::Util;
    List::Util::first(sub { eval { List::Util::pairmap(sub { spin() }, 1, 2) } }, 1);
}

sub all {
    my $closure = sub { spin() };
    $closure->();
    eval { spin() };
    eval 'sub from_string { spin() } from_string()';
    bless([], 'Thing')->method;
    tie my $tied, 'Tied';
    my @values = ("$tied", sort compare 1, 2);
    jumps();
    lexical();
    'a' =~ /a(?{ target() })/;
    through_xs() if defined &DynaLoader::boot_DynaLoader;
}

sub churn {
    for my $round (1 .. 100) {
        my $name = $round % 2 ? 'odd' : 'evn';
        eval "sub $name { spin() }";
        $round % 2 ? call_odd($name) : call_evn($name);
        delete $Shapes::{$name};
    }
}
sub call_odd { &{$_[0]}() }
sub call_evn { &{$_[0]}() }

if ($ENV{GATE}) { open my $gate, '<', $ENV{GATE} or die; readline $gate }
if ($mode eq 'fork' && fork) { wait }
elsif ($mode eq 'thread') { require threads; threads->create(\&all)->join }
elsif ($mode eq 'deep') { descend(500); descend(2000) }
elsif ($mode eq 'sleep') { Thing->method }
elsif ($mode eq 'churn') { churn() }
else { all() }
