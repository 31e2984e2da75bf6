package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

func argument(index int) int {
	number, err := strconv.Atoi(os.Args[index])
	if err != nil {
		panic(err)
	}
	return number
}

// Unless the third argument is "tied", Go may run both goroutines on one thread if that is faster.
func takeThread() {
	if len(os.Args) > 3 && os.Args[3] == "tied" {
		runtime.LockOSThread()
	}
}

func main() {
	count, channel := argument(1), make(chan int, argument(2))
	takeThread()

	total := 0
	start := time.Now()
	go func() {
		takeThread()
		for i := range count {
			channel <- i
		}
		close(channel)
	}()
	for item := range channel {
		total += item
	}
	elapsed := time.Since(start)

	if total != count*(count-1)/2 {
		panic("an item was lost")
	}
	fmt.Println(float64(elapsed) / float64(count))
}
