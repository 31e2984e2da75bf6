// Prints its CPU for a request, after a warm-up. Usage: client URL AT_ONCE REQUESTS
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cpu() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func main() {
	atOnce, requests := must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}
	fetchAll := func(count int) {
		var started atomic.Int64
		var clients sync.WaitGroup
		for range atOnce {
			clients.Go(func() {
				for started.Add(1) <= int64(count) {
					response := must(client.Get(os.Args[1]))
					if string(must(io.ReadAll(response.Body))) != "Hello, World!" {
						panic("a wrong body")
					}
					response.Body.Close()
				}
			})
		}
		clients.Wait()
	}

	fetchAll(requests / 2)
	before := cpu()
	fetchAll(requests)
	fmt.Println(float64(cpu()-before) / float64(requests))
}
