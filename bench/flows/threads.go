package main

import (
	"fmt"
	"os"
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

// The goroutines are not tied to threads, so Go may run both on one if that is faster.
func main() {
	count, channel := argument(1), make(chan int, argument(2))

	total := 0
	start := time.Now()
	go func() {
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
