// growth SECONDS: new goroutines, each of which outgrows its stack several times.
package main

import (
	"os"
	"strconv"
	"sync"
	"syscall"
)

//go:noinline
func grow(depth int) byte {
	var bytes [512]byte
	if depth > 0 {
		bytes[depth] = grow(depth - 1)
	}
	return bytes[depth/2]
}

//go:noinline
func task(group *sync.WaitGroup) {
	grow(200)
	group.Done()
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	for cpuSeconds() < seconds {
		var group sync.WaitGroup
		for i := 0; i < 100; i++ {
			group.Add(1)
			go task(&group)
		}
		group.Wait()
	}
}
