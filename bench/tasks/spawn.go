package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
)

// Globals, so that starting a goroutine allocates no closure.
var (
	ran     int
	running sync.WaitGroup
)

func child() {
	ran++
	running.Done()
}

func main() {
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}

	start := time.Now()
	for range count {
		running.Add(1)
		go child()
		running.Wait()
	}
	elapsed := time.Since(start)

	if ran != count {
		panic("a goroutine did not run")
	}
	fmt.Println(float64(elapsed) / float64(count))
}
