// Counts all that lies below a folder, and prints the time for each. Usage: walk ROOT COUNT
package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

func main() {
	found := -1 // the root does not count
	start := time.Now()
	err := filepath.WalkDir(os.Args[1], func(_ string, _ fs.DirEntry, err error) error {
		found++
		return err
	})
	elapsed := time.Since(start)
	if err != nil || strconv.Itoa(found) != os.Args[2] {
		panic("the walk is incomplete")
	}
	fmt.Println(float64(elapsed) / float64(found))
}
