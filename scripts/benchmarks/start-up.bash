# Recording a command that does nothing, from start to finished files.
# shellcheck shell=bash disable=SC2016

build_release
race 'record -- true' \
	"$RELEASE" '"$RELEASED" record -- true' \
	'perf record -g, perf script' 'perf record -q -g -o perf.data true && perf script >perf.txt' \
	flametap '"$FLAMETAP" record -- true'
