package main

// __attribute__((noinline)) static void in_c(void) { for (volatile int i = 0; i < 1000000; i++) {} }
import "C"

//go:noinline
func foreign() {
	C.in_c()
}
