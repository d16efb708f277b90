"""Compares flametap's frames with llvm-symbolizer's, for random addresses within a file's functions.

    compare.py SYMBOLIZE FILE FILE_WITH_SYMBOLS COUNT

It prints the differences, then "compared N inlined N lines N different N".
"""
import collections
import json
import os
import random
import re
import subprocess
import sys

ENDING = re.compile(r"(\.(cold|part|isra|constprop|lto_priv|llvm|localalias)(\.\d+)?)*(@.*)?$")


def run(command, text=""):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def bare(name):
    return ENDING.sub("", name, 1)


def read_functions(path):
    """Returns the extents of the functions, and for each name the addresses that have it."""
    extents, addresses = set(), collections.defaultdict(set)
    for fields in map(str.split, run(["nm", "-S", "--defined-only", path])):
        if len(fields) == 4 and fields[2] in "tTwWi":
            extents.add((int(fields[0], 16), int(fields[1], 16)))
            addresses[bare(fields[3])].add(int(fields[0], 16))
    return sorted(extents), addresses


def same_name(ours, theirs, addresses):
    # glibc gives many functions a second name for its internal calls.
    theirs = bare(theirs)
    return ours in (theirs, theirs.removeprefix("__GI_")) or bool(addresses[ours] & addresses[theirs])


def same_file(ours, theirs):
    # LLVM 14 repeats a unit's folder if that is relative.
    theirs = os.path.normpath(theirs)
    return theirs == ours or (ours and not ours.startswith("/") and theirs.endswith("/" + ours))


def agree(frame, theirs, addresses):
    name, file, start_line, line = frame.rsplit("|", 3)
    name = name.partition(" [or ")[0]
    if not same_name(name, theirs["FunctionName"], addresses) or int(line) != theirs["Line"]:
        return False
    if theirs["Line"] and not same_file(file, theirs["FileName"]):
        return False
    # A frame has no declared line where its executing line is in another file.
    return int(start_line) == theirs["StartLine"] or (
        start_line == "0" and theirs["FileName"] != theirs["StartFileName"]
    )


def main(symbolize, path, symbols_path, count):
    extents, addresses = read_functions(symbols_path)
    generator = random.Random(1)
    chosen = generator.choices(extents, [size for _, size in extents], k=int(count))
    text = "".join(f"{start + generator.randrange(size):#x}\n" for start, size in chosen)
    ours = run([symbolize, "--lines", "--no-demangle", path], text)
    theirs = run(["llvm-symbolizer", "--output-style=JSON", "--no-demangle", "--obj", path], text)
    inlined = lines = different = 0
    for (start, _), our_line, their_line in zip(chosen, ours, theirs, strict=True):
        frames = our_line.split("\t")[1:]
        expected = json.loads(their_line)["Symbol"][::-1]
        # LLVM does not read the symbol table of a separate debug file, so for code without DWARF nm decides.
        if not expected[0]["FunctionName"]:
            expected[0]["FunctionName"] = next(name for name in addresses if start in addresses[name])
        inlined += len(expected) > 1
        lines += expected[-1]["Line"] > 0
        if len(frames) != len(expected) or not all(agree(*pair, addresses) for pair in zip(frames, expected)):
            different += 1
            if different <= 10:
                print(our_line, their_line, sep="\n")
    print("compared", len(ours), "inlined", inlined, "lines", lines, "different", different)


main(*sys.argv[1:])
