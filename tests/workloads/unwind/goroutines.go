// goroutines SECONDS: a frameless leaf, the vDSO, and enough garbage and goroutines to keep the runtime busy.
package main

import (
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var sink [64][]*int

//go:noinline
func leaf(value uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		value = value*6364136223846793005 + 1
	}
	return value
}

//go:noinline
func caller() uint64 {
	return leaf(1) + 1
}

//go:noinline
func clock() {
	for i := 0; i < 3000; i++ {
		time.Now()
	}
}

//go:noinline
func garbage(depth int, slot *[]*int) {
	if depth > 0 {
		garbage(depth-1, slot)
		return
	}
	for i := 0; i < 20; i++ {
		*slot = make([]*int, 10000)
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func work(slot *[]*int, group *sync.WaitGroup) {
	caller()
	clock()
	garbage(100, slot)
	foreign()
	group.Done()
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	for end := cpuSeconds() + seconds; cpuSeconds() < end; {
		var group sync.WaitGroup
		for i := 0; i < 4; i++ {
			group.Add(1)
			go work(&sink[i], &group)
		}
		group.Wait()
	}
}
