// Answers /users/{name} with JSON, among 50 routes, on the port given.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
)

type user struct {
	Name     string `json:"name"`
	Greeting string `json:"greeting"`
}

func getUser(response http.ResponseWriter, request *http.Request) {
	greeting := cmp.Or(request.URL.Query().Get("greeting"), "Hello")
	body, _ := json.Marshal(user{request.PathValue("name"), greeting})
	response.Header().Set("Content-Type", "application/json")
	response.Write(body)
}

func getOther(response http.ResponseWriter, request *http.Request) {
	io.WriteString(response, request.PathValue("id"))
}

func main() {
	// A second thread only adds CPU time, which is what the row measures.
	runtime.GOMAXPROCS(1)
	routes := http.NewServeMux()
	for i := 0; i < 49; i++ {
		routes.HandleFunc(fmt.Sprintf("GET /part%d/{id}", i), getOther)
	}
	routes.HandleFunc("GET /users/{name}", getUser)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], routes))
}
