// Goroutines that are parked in known ways. Once they are, it prints the runtime's own account of them.
// With an argument, it also keeps some busy, which start, park and end all the time.
package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"time"
)

var lock sync.Mutex

//go:noinline
func waiter() {
	lock.Lock()
}

func receive(from chan int) {
	<-from
}

//go:noinline
func descend(depth int, from chan int) {
	if depth > 0 {
		descend(depth-1, from)
	} else {
		receive(from)
	}
}

//go:noinline
func reader() {
	from, to, _ := os.Pipe()
	from.Read(make([]byte, 1))
	to.Close()
}

//go:noinline
func left(to chan int) {
	to <- 1
}

//go:noinline
func right(to chan int) {
	to <- 2
}

func churn() {
	for channel := make(chan int); ; <-channel {
		go left(channel)
		go right(channel)
		<-channel
	}
}

func main() {
	lock.Lock()
	for i := 0; i < 8; i++ {
		go waiter()
	}
	go descend(50, make(chan int))
	go reader()
	account := make([]byte, 1<<20)
	for {
		time.Sleep(10 * time.Millisecond)
		text := account[:runtime.Stack(account, true)]
		if !bytes.Contains(text, []byte("[runnable")) && bytes.Contains(text, []byte("[IO wait")) {
			os.Stdout.Write(append(text, "\nready\n"...))
			break
		}
	}
	for i := 0; len(os.Args) > 1 && i < 200; i++ {
		go churn()
	}
	time.Sleep(time.Hour)
}
