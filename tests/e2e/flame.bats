#!/usr/bin/env bats
# The static SVG, as scripts and XML tools see it. tests/browser/ has the rest.
load helpers

titles() {
	xmllint --huge --xpath '//*[local-name() = "title"]/text()' "$1"
}

fill_of() {
	xmllint --xpath "string(//*[*[local-name() = 'title' and starts-with(., '$2 (')]]/*[local-name() = 'rect']/@fill)" "$1"
}

@test "the SVG has flamegraph.pl's tooltips, one for each frame" {
	local peer=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	[[ -e $peer ]] || unavailable "needs flamegraph.pl"
	printf '%s\n' 'main;parse;read 1200' 'main;parse 300' 'main;write;read 499' 'idle 1' >in.folded
	"$FLAMETAP" convert in.folded -o ours.svg
	perl "$peer" in.folded >peer.svg
	assert_equal "$(titles ours.svg | sort)" "$(titles peer.svg | sed 's/ 100%/ 100.00%/' | sort)"
}

@test "a function has the same colour in every profile, and the kernel a hue of its own" {
	printf 'main;parse;sys_read_[k] 1\n' >a.folded
	printf 'other;main 5\nother;x;parse 3\n' >b.folded
	"$FLAMETAP" convert a.folded -o a.svg
	"$FLAMETAP" convert b.folded -o b.svg
	local user kernel
	user=$(fill_of a.svg parse)
	kernel=$(fill_of a.svg sys_read)
	assert_equal "$(fill_of b.svg parse)" "$user"
	assert_between $((0x${user:1:2} - 0x${user:5:2})) 50 255
	assert_between $((0x${kernel:5:2} - 0x${kernel:1:2})) 50 255
}

@test "markup, control bytes and broken characters in names and titles give valid XML" {
	local name=$']]></script><a href="x">&\x01\x1b\xc3 \xef\xbf\xbf\xed\xa0\x80'
	printf 'main;%s 1\n' "$name" >in.folded
	"$FLAMETAP" convert in.folded -o out.svg --title "$name"$'\n'
	xmllint --noout out.svg
	assert_equal "$(titles out.svg | wc -l)" 3
	assert_equal "$(xmllint --xpath 'count(//*[local-name() = "a"])' out.svg)" 0
}

@test "a deep stack that is too thin to see does not stretch the picture, and is counted" {
	printf 'main;hot 5000\nmain;%s 1\n' "$(seq -s ';' 500)" >in.folded
	"$FLAMETAP" convert in.folded -o out.svg
	assert_between "$(xmllint --xpath 'string(/*/@height)' out.svg)" 100 1000
	assert_contains "$(cat out.svg)" ">$((503 - $(grep -c '<title>' out.svg))) frames too narrow"
}

@test "a profile too large to draw whole stays under 6 MB, and every frame is drawn or counted" {
	awk 'BEGIN { for (i = 0; i < 3000; i++) { for (j = 0; j < 20; j++) printf "f%d_%d;", i, j; print "leaf", 10 + i % 50 } }' >in.folded
	"$FLAMETAP" convert in.folded -o out.svg
	assert_between "$(stat -c %s out.svg)" 2000000 6000000
	local narrow
	narrow=$(grep -oE '>[0-9,]+ frames too narrow' out.svg | tr -dc 0-9)
	assert_between "$narrow" 1 63000
	assert_equal $((narrow + $(grep -c '<title>' out.svg))) $((3000 * 21 + 1))

	"$FLAMETAP" convert in.folded -o all.svg --min-width 0
	assert_equal "$(grep -c '<title>' all.svg)" $((3000 * 21 + 1))
}
