// Answers HTTP/2 without TLS, on the port given.
package main

import (
	"log"
	"net/http"
	"os"
	"runtime"
)

func main() {
	// A second thread only adds CPU time, which is what the row measures.
	runtime.GOMAXPROCS(1)
	body := []byte("Hello, World!")
	server := http.Server{Addr: "127.0.0.1:" + os.Args[1], Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	server.Handler = http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("Content-Type", "text/plain; charset=utf-8")
		response.Write(body)
	})
	log.Fatal(server.ListenAndServe())
}
