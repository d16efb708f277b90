// goroutines: 8 goroutines each call main.descend 1,001 times, so that their stacks grow and move. It prints a sum.
package main

import (
	"fmt"
	"runtime"
	"time"
)

//go:noinline
func descend(depth int) int {
	var padding [24]int
	padding[depth%24] = depth
	if depth == 0 {
		runtime.GC()
		time.Sleep(time.Millisecond)
		return 0
	}
	return descend(depth-1) + padding[depth%24]
}

func main() {
	results := make(chan int)
	for i := 0; i < 8; i++ {
		go func() { results <- descend(1000) }()
	}
	sum := 0
	for i := 0; i < 8; i++ {
		sum += <-results
	}
	fmt.Println(sum)
}
