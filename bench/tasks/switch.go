package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

func main() {
	rounds, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}
	handovers, lastRunner := 0, -1
	var players sync.WaitGroup

	start := time.Now()
	for self := range 2 {
		players.Go(func() {
			for range rounds {
				if lastRunner != self {
					handovers++
				}
				lastRunner = self
				runtime.Gosched()
			}
		})
	}
	players.Wait()
	elapsed := time.Since(start)

	// Now and then Go's scheduler resumes the goroutine that has just yielded.
	if handovers < rounds {
		panic("the goroutines did not take turns")
	}
	fmt.Println(float64(elapsed) / float64(2*rounds))
}
