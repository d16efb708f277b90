# Perl, Lua and older CPython on real programs: the share of samples with the right chain, and the time in BPF.
# shellcheck shell=bash disable=SC2016

HERE=$ROOT/scripts/benchmarks
PYTHON=$CONDA/python3.8/bin/python3
export LUA_PATH='/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua'
[[ -x $PYTHON ]] || die "this case needs Python 3.8: run scripts/install-packages conda"

# Each program runs once with a hook that prints every call that the runtime itself sees, and then many times with none.
# A chain is right if it starts at the main program and consists of such calls.
right_chains() {
	"$FLAMETAP" record -o p.json -- "${@:3}" 2>log >/dev/null
	figure "$1" "$(python3 "$HERE/right_chains.py" p.json "$2" calls)"
}

cat >pod.pl <<'END'
use Pod::Man;
for (1 .. shift) { my $parser = Pod::Man->new; $parser->output_string(\my $text); $parser->parse_file($INC{'Pod/Man.pm'}) }
END
PERL5DB='BEGIN { $DB::trace = 1; $^P = 2 }
sub DB::DB { my $at = 1; while (my $sub = (caller $at++)[3]) { print +((caller $at)[3] // "(main)"), "\t$sub\n"
	unless $DB::seen{(caller $at)[3], $sub}++; last if $at > 4 } }' perl -d pod.pl 2 >calls
right_chains 'Pod::Man on Perl' perl perl pod.pl 100

cat >check.lua <<'END'
local function place(level)
  local info = debug.getinfo(level + 1, "S")
  return info.what == "C" and "C" or info.source:sub(2) .. ":" .. info.linedefined
end
local seen = {}
if arg[2] then
  debug.sethook(function(event)
    local caller = debug.getinfo(3, "l")
    local site = caller and event .. place(2) .. place(3) .. caller.currentline .. tostring(debug.getinfo(2, "f").func)
    if not site or seen[site] then return end
    seen[site] = true
    local what = debug.traceback("", 2):match(": in ([^\n]*)")
    local name = what:match("'(.*)'") or what:gsub("<.*/", "<")
    if name == "?" then name = "function <" .. place(2):gsub(".*/", "") .. ">" end
    print(place(3), (what:find("^metamethod '[^_]") and "__" or "") .. name .. "@" .. place(2))
  end, "c")
end
local luacheck, source = require("luacheck"), io.open(package.searchpath("luacheck.parser", package.path)):read("a")
for _ = 1, arg[1] do luacheck.check_strings({ source }) end
debug.sethook()
END
lua5.4 check.lua 2 hooked >calls
right_chains 'luacheck on Lua 5.4' lua lua5.4 check.lua 80

cat >docs.py <<'END'
import os, sys
seen = set()
def note(frame, event, _):
    if event == "call":
        seen.add((frame.f_back.f_code, frame.f_code))
if sys.argv[2:]:
    sys.setprofile(note)
import argparse, inspect, lib2to3.pgen2.driver, lib2to3.pygram, lib2to3.pytree
driver = lib2to3.pgen2.driver.Driver(lib2to3.pygram.python_grammar_no_print_statement, lib2to3.pytree.convert)
for _ in range(int(sys.argv[1])):
    str(driver.parse_string(inspect.getsource(argparse)))
sys.setprofile(None)
for a, b in seen:
    print(f"{a.co_filename}:{a.co_firstlineno}\t{b.co_name}@{b.co_filename}:{b.co_firstlineno}", flush=True)
os._exit(0)  # Freeing the trees at exit runs no Python code, so it has no chain.
END
"$PYTHON" docs.py 2 hooked >calls
right_chains 'lib2to3 on CPython 3.8' python "$PYTHON" docs.py 20

# Distinct functions, since one recursive function would flatter every cache.
for ((i = 29; i > 0; i--)); do
	echo "sub f$i { f$((i + 1))(); 1 }" >>deep.pl
	echo "function f$i() f$((i + 1))() end" >>deep.lua
	echo "def f$i(): f$((i + 1))()" >>deep.py
done
echo 'sub f30 { until ((times)[0] > 2) { for (1 .. 100000) {} } } f1()' >>deep.pl
echo 'function f30() while os.clock() < 2 do for _ = 1, 1e6 do end end end f1()' >>deep.lua
printf '%s\n' 'import time' 'def f30():' '  while time.process_time() < 2: sum(range(100000))' 'f1()' >>deep.py
cc -O2 -iquote "$ROOT" -fomit-frame-pointer -o gap "$HERE/gap.c"
# Only a program of this name is timed.
mkdir perl lua python
ln -s /usr/bin/perl perl/gap
ln -s /usr/bin/lua5.4 lua/gap
ln -s "$PYTHON" python/gap
build_timed_flametap
compare 'Time in BPF' 'median us' \
	'30 native frames' 'median_bpf_time ./gap 2' \
	'30 Perl subs' 'median_bpf_time perl/gap deep.pl' \
	'30 Lua functions' 'median_bpf_time lua/gap deep.lua' \
	'30 functions of CPython 3.8' 'median_bpf_time python/gap deep.py'
