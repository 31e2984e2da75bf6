package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

var starting sync.WaitGroup

func park() {
	starting.Done()
	select {}
}

func resident() int {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		panic(err)
	}
	var mapped, pages int
	if _, err := fmt.Sscan(string(statm), &mapped, &pages); err != nil {
		panic(err)
	}
	return pages * os.Getpagesize()
}

func main() {
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}

	before := resident()
	starting.Add(count)
	for range count {
		go park()
	}
	starting.Wait()
	fmt.Println(float64(resident()-before) / float64(count))
}
