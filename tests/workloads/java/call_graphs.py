"""Usage: call_graphs.py FOLDER. Writes seeded Java classes for Reloader, and prints every call between their methods.

Methods are small, so that many samples fall in prologues and epilogues. They call each other directly, through an
interface, with arguments on the stack, under a lock and within handlers, and some branches are first taken late, which
deoptimises."""
import random
import sys

GRAPHS, METHODS = 4, 24
WIDE = ", ".join(f"long p{i}" for i in range(8))
CALLS = [
    "x += m{to}(x);",
    "if ((x & 3) == 0) x += m{to}(x);",
    "x += wide{to}(x, x, x, x, x, x, x, x);",
    "x += TABLE[{to}].call(x);",
    "synchronized (TABLE) {{ x += m{to}(x); }}",
    "try {{ x += m{to}(x); if ((x & 4095) == 0) fail(); }} catch (IllegalStateException e) {{ x++; }}",
    "if (++calls % 50000 == 0) x += m{to}(x);",
]


def write_graph(number: int, folder: str) -> None:
    chance, name = random.Random(number), f"Graph{number}"
    edges = {("applyAsLong", "m0")}
    lines = [
        f"public class {name} implements java.util.function.LongUnaryOperator {{",
        "interface Callee { long call(long x); }",
        "static final IllegalStateException FAILURE = new IllegalStateException();",
        "static int calls;",
        "static void fail() { throw FAILURE; }",
        "public long applyAsLong(long x) { try { return m0(x); } catch (IllegalStateException e) { return x + 1; } }",
        "static final Callee[] TABLE = {" + ", ".join(f"new C{i}()" for i in range(METHODS)) + "};",
    ]
    for i in range(METHODS):
        body = ["x = x * 6364136223846793005L + 1442695040888963407L; x ^= x >>> 31;"] * chance.choice([1, 1, 2, 30])
        for to in chance.sample(range(i + 1, min(i + 8, METHODS)), min(2, METHODS - i - 1)):
            call = chance.choice(CALLS)
            body.append(call.format(to=to))
            edges.add((f"m{i}", f"wide{to}" if "wide" in call else f"$C{to}.call" if ".call" in call else f"m{to}"))
            edges |= {(f"m{i}", "fail")} if "fail" in call else set()
        edges |= {(f"wide{i}", f"m{i}"), (f"$C{i}.call", f"m{i}")}
        lines.append(f"static long m{i}(long x) {{ {' '.join(body)} return x; }}")
        lines.append(f"static long wide{i}({WIDE}) {{ return m{i}(p0 ^ p7 ^ p6) + p5; }}")
        lines.append(f"static class C{i} implements Callee {{ public long call(long x) {{ return m{i}(x) + 1; }} }}")
    with open(f"{folder}/{name}.java", "w", encoding="utf-8") as source:
        source.write("\n".join(lines) + "\n}\n")
    print(f"Reloader.{'odd' if number % 2 else 'even'};{name}.applyAsLong")
    for edge in sorted(edges):
        print(";".join(name + (end if end[0] == "$" else "." + end) for end in edge))


for graph in range(GRAPHS):
    write_graph(graph, sys.argv[1])
