"""call_graph.py write SEED: prints a C program that runs for the CPU seconds in its argument.
call_graph.py check SEED FOLDED: prints each unmarked stack that the program cannot have had, and fails if there is one.

The functions lie in layers and call only into the next one, so a frame that is missed or invented breaks an edge.
Each does so little that many samples land in prologues, epilogues and stubs.
"""

import random
import re
import sys

LAYERS = 6
WIDTH = 9
PROLOGUE = """
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")
#define HIDE(value) __asm__ volatile("" : "+r"(value))
typedef unsigned long word;
struct big { word words[7]; };
"""
MAIN = """
int main(int argc, char **argv)
{
	word x = 1;
	while (clock() < atof(argv[1]) * CLOCKS_PER_SEC)
		for (int i = 0; i < 300; i++) {
			%s
		}
	exit(0);
}
"""
# A body calls A and B, and returns x. SELF is its own name, and N a number of its own, which keeps it from being folded.
BODIES = {
    "plain": "x = A(x); x += B(x);",
    "early return": "if (x % 3 == 0) return x + N; x = A(x) + B(x);",
    "saved registers": "word a = x * 3, b = x * 5, c = x * 7, d = x * 9, e = x * 11; HIDE(a); HIDE(b); HIDE(c); HIDE(d);"
    " HIDE(e); x = A(x) + a; USE(b); USE(c); x += B(x); USE(d); USE(e);",
    "big frame": "char bytes[N * 160]; USE(bytes); x = A(x); x += B(x); USE(bytes);",
    "alloca": "char *bytes = alloca(x % 200 + 1); USE(bytes); x = A(x) + B(x);",
    "arrays in a loop": "for (int i = 0; i < 2; i++) { char bytes[x % 100 + 1]; USE(bytes); x = i ? A(x) : B(x) + 1; }",
    "aligned": "_Alignas(128) char bytes[128]; USE(bytes); x = A(x) + B(x);",
    "aligned alloca": "_Alignas(64) char a[64]; char *b = alloca(x % 99 + 1); USE(a); USE(b); x = A(x) + B(x); USE(a);",
    "switch": "switch (x >> 9 & 7) { case 0: x = A(x) + 1; break; case 1: x = B(x) * 3; break; case 2: x ^= x >> 3; break;"
    " case 3: x = A(x + 1) ^ x; break; case 4: x *= 77; break; case 5: x = B(~x) - x; break; case 6: x /= N; }",
    "pointers": "word (*to)(word) = x & 64 ? A : B; HIDE(to); x += to(x);",
    "cold part": "if (__builtin_expect(x % 4 == 0, 0)) { SELF_cold(); x += B(x); } x += A(x);",
    "no return": "if (x == 3) abort(); x += A(x); if (x == 5) exit(3); x += B(x);",
    "recursion": "if (x % 3 == 0) x += SELF(x / 3 + 1); else x += A(x);",
    "pushed arguments": "struct big big = { { x } }; x += SELF_helper(big, x, 1, 2, 3, 4, 5, 6, x);",
    "variable arguments": "x += SELF_helper(2, x, 1.5);",
    "inlined": "x += SELF_helper(x); x += B(x);",
    "library": "char a[80], b[80]; word n = x % 80; HIDE(n); USE(a); memcpy(b, a, n); USE(b); x += A(x);",
    "tail call": "x = x * N + 1; if (x & 32) return A(x); return B(x);",
}
HELPERS = {
    "cold part": "APART __attribute__((cold)) void SELF_cold(void) { USE(N); }",
    "pushed arguments": "APART word SELF_helper(struct big big, word x, word a, word b, word c, word d, word e, word f,"
    " word g) { USE(&big); return A(x + a + b + c + d + e + f) * N + g; }",
    "variable arguments": "APART word SELF_helper(int count, ...) { va_list list; va_start(list, count);"
    " word x = va_arg(list, word); va_end(list); return A(x) * N + 1; }",
    "inlined": "INLINED word SELF_helper(word x) { return A(x * N) * 3 + 1; }",
}
LEAVES = [
    "",
    "for (word i = x % 8; i; i--) { x = x * N + i; HIDE(x); }",
    "volatile word red_zone[6]; red_zone[x % 6] = x; x += red_zone[x % 6];",
    '__asm__ volatile("" : : : "rbx", "r12", "r13", "r14", "r15");',
    "_Alignas(64) char bytes[300]; USE(bytes);",
]
OURS = r"main|f\d+_\d+(?:_helper|_cold)?"


def generate(seed):
    """Returns the source, each function's callees, and the functions that end in a tail call."""
    choose = random.Random(seed)
    shapes = choose.sample(list(BODIES) * 3, (LAYERS - 1) * WIDTH)
    source, callees, leavers = [PROLOGUE], {}, set()
    for layer in reversed(range(LAYERS)):
        below = choose.sample(range(WIDTH), WIDTH)
        for index in range(WIDTH):
            name, shape = f"f{layer}_{index}", shapes.pop() if layer < LAYERS - 1 else None
            body = BODIES[shape] if shape else choose.choice(LEAVES)
            words = {"SELF": name, "N": str(101 + 2 * (layer * WIDTH + index))}
            words.update(A=f"f{layer + 1}_{below[index]}", B=f"f{layer + 1}_{below[index - 1]}")
            function = f"APART {choose.choice(['', 'static'])} word SELF(word x) {{ {body} HIDE(x); return x * N + 1; }}"
            for text in filter(None, [HELPERS.get(shape), function]):
                source.append(re.sub(r"\b(SELF|[ABN]\b)", lambda match: words[match[0]], text))
                caller, *called = re.findall(OURS, source[-1])
                callees[caller] = set(called)
            if shape == "tail call":
                leavers.add(name)
    callees["main"] = {f"f0_{index}" for index in range(WIDTH)}
    source.append(MAIN % " ".join(f"x = {name}(x ^ x >> 29);" for name in sorted(callees["main"])))
    return "\n".join(source), callees, leavers


def is_possible(frames, callees, leavers):
    def leads(caller, callee):
        return callee in callees[caller] or any(leads(gone, callee) for gone in callees[caller] & leavers)

    places = [index for index, frame in enumerate(frames) if frame in callees]
    ours = frames[places[0] : places[-1] + 1] if places else []
    if not ours or any(frame in ("[incomplete]", "[truncated]") for frame in frames):
        return True
    return ours[0] == "main" and len(ours) == len(places) and all(map(leads, ours, ours[1:]))


def main():
    source, callees, leavers = generate(int(sys.argv[2]))
    if sys.argv[1] == "write":
        print(source)
        return 0
    with open(sys.argv[3], encoding="utf-8") as lines:
        stacks = [line.rsplit(" ", 1)[0].split(";")[1:] for line in lines]
    wrong = [";".join(frames) for frames in stacks if not is_possible(frames, callees, leavers)]
    if len(callees.keys() & set().union(*stacks)) < len(callees) / 2:
        wrong.append("most functions are in no stack")
    print(*wrong, sep="\n", end="\n" if wrong else "")
    return bool(wrong)


sys.exit(main())
