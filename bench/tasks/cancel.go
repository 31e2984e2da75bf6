package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
)

func main() {
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}

	scope, cancel := context.WithCancel(context.Background())
	var starting, running sync.WaitGroup
	starting.Add(count)
	running.Add(count)
	for range count {
		go func() {
			starting.Done()
			<-scope.Done()
			running.Done()
		}()
	}
	starting.Wait()

	start := time.Now()
	cancel()
	running.Wait()
	fmt.Println(float64(time.Since(start)) / float64(count))
}
