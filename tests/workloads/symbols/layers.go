// Spends its time in main.main;main.outer;main.inner, of which the last is inlined.
package main

import "syscall"

var sink uint64

func inner(value uint64) uint64 { // declares inner
	return value * value * value * value * value * value * value * value * value // runs inner
}

//go:noinline
func outer() { // declares outer
	value := sink | 3
	for i := 0; i < 300000; i++ {
		value = inner(value) // runs outer
	}
	keep(value)
}

//go:noinline
func keep(value uint64) {
	sink = value
}

func main() {
	var usage syscall.Rusage
	for usage.Utime.Nano()+usage.Stime.Nano() < 200e6 && syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		outer()
	}
}
