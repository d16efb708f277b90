"""Usage: right_chains.py PROFILE RUNTIME CALLS

Prints the shares of a recording's samples whose chain of the runtime's frames is right, is absent, and is wrong. CALLS
has a line for each true call: the caller's place, a tab, and "NAME@PLACE". Perl has names alone.
"""
import collections
import json
import sys

path, runtime, listed = sys.argv[1:]
with open(path) as file:
    profile = json.load(file)
with open(listed) as file:
    calls = {tuple(line.rstrip("\n").split("\t")) for line in file}
frames = profile["shared"]["frames"]


def place(frame: dict) -> str:
    if runtime == "perl":
        return frame["name"]
    return f"{frame['file']}:{frame.get('line', 0)}" if frame.get("file") else "C"


def judge(chain: list[dict]) -> str:
    if not chain:
        return "absent"
    if chain[0]["name"] not in ("(main)", "main chunk", "<module>"):
        return f"rooted at {chain[0]['name']}"
    for caller, callee in zip(chain, chain[1:]):
        call = place(caller), place(callee) if runtime == "perl" else f"{callee['name']}@{place(callee)}"
        if call not in calls:
            return " -> ".join(call)
    return "right"


verdicts: collections.Counter[str] = collections.Counter()
for thread in profile["profiles"]:
    for stack, weight in zip(thread["samples"], thread["weights"]):
        own = (frames[i] for i in stack)
        verdicts[judge([f for f in own if f.get("module") == f"[{runtime}]" or "unreadable" in f["name"]])] += weight
total = sum(verdicts.values())
right, absent = (100 * verdicts.pop(verdict, 0) / total for verdict in ("right", "absent"))
print(f"{right:.2f}% right, {absent:.2f}% with native frames only, {100 * sum(verdicts.values()) / total:.2f}% other")
for verdict, weight in verdicts.most_common(8):
    print(f"    {100 * weight / total:.2f}% {verdict}")
