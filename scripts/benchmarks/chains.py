"""Usage: chains.py OURS THEIRS. Each has a chain of frames on a line, and both are of the same moments. Prints the share
of the peer's chains that we have too, and how many of ours it lacks. Those follow on standard error."""
import sys


def read(path: str) -> list[str]:
    with open(path, encoding="utf-8", errors="replace") as lines:
        return [line.strip() for line in lines if line.strip()]


ours, theirs = set(read(sys.argv[1])), read(sys.argv[2])
strays = ours - set(theirs)
print(f"{sum(chain in ours for chain in theirs) / len(theirs):.1%} of {len(theirs)} the same, {len(strays)} only ours")
for chain in sorted(strays):
    print("  ours:", chain, file=sys.stderr)
for chain in sorted(set(theirs) - ours):
    print("  peer:", chain, file=sys.stderr)
