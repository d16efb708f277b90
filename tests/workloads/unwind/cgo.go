package main

// __attribute__((noinline)) static void in_c(void) { for (volatile int i = 0; i < 1000000; i++) {} }
import "C"

//go:noinline
func foreign() {
	C.in_c()
}

// A copied stack cannot be followed from C back to its goroutine, so this gives the tables time to load.
func init() {
	for cpuSeconds() < 0.2 {
	}
}
