// Command client-go is the benchmark's load as a Go controller would send it: protobuf over HTTP/2, with every answer
// decoded. It does the work of one row, and prints how many objects or events that was and the seconds it took.
//
//	client-go KUBECONFIG NAMESPACE create|get|list|watch
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	podCount     = 5000
	listCount    = 5
	mapCount     = 1000
	watcherCount = 100
	width        = 64
)

var ctx = context.Background()

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: client-go KUBECONFIG NAMESPACE create|get|list|watch")
	}
	time.AfterFunc(10*time.Minute, func() { log.Fatal("the work did not finish in ten minutes") })
	config := must(clientcmd.BuildConfigFromFlags("", os.Args[1]))
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client := must(typed.NewForConfig(config))
	pods, maps := client.Pods(os.Args[2]), client.ConfigMaps(os.Args[2])
	// This also opens the connection, before any clock runs.
	version := must(maps.List(ctx, meta.ListOptions{})).ResourceVersion

	switch os.Args[3] {
	case "create":
		report(podCount, func() {
			inParallel(podCount, width, func(i int) { must(pods.Create(ctx, newPod(i), meta.CreateOptions{})) })
		})
	case "get":
		report(podCount, func() {
			inParallel(podCount, width, func(i int) { must(pods.Get(ctx, podName(i), meta.GetOptions{})) })
		})
	case "list":
		report(listCount*podCount, func() {
			inParallel(listCount, 1, func(int) {
				if listed := len(must(pods.List(ctx, meta.ListOptions{})).Items); listed != podCount {
					log.Fatalf("a list has %d of %d pods", listed, podCount)
				}
			})
		})
	case "watch":
		fanOut(maps, version)
	default:
		log.Fatalf("there is no work %q", os.Args[3])
	}
}

func fanOut(maps typed.ConfigMapInterface, version string) {
	open := func(from string) watch.Interface {
		return must(maps.Watch(ctx, meta.ListOptions{ResourceVersion: from}))
	}
	var watching sync.WaitGroup
	for i := 0; i < watcherCount; i++ {
		watching.Add(1)
		go func(watcher watch.Interface, last string) {
			defer watching.Done()
			for seen := 0; seen < mapCount; {
				event, isOpen := <-watcher.ResultChan()
				if !isOpen {
					// A server may end a watch that lags, and expects its client to resume.
					watcher = open(last)
					continue
				}
				if event.Type != watch.Added {
					log.Fatalf("a watch gave %s: %v", event.Type, event.Object)
				}
				last = event.Object.(*core.ConfigMap).ResourceVersion
				seen++
			}
		}(open(version), version)
	}
	data := map[string]string{"text": strings.Repeat("x", 1024)}
	report(mapCount*watcherCount, func() {
		inParallel(mapCount, width, func(i int) {
			name := meta.ObjectMeta{Name: fmt.Sprint("map-", i)}
			must(maps.Create(ctx, &core.ConfigMap{ObjectMeta: name, Data: data}, meta.CreateOptions{}))
		})
		watching.Wait()
	})
}

func podName(i int) string { return fmt.Sprint("pod-", i) }

// newPod gives the pod of ../objects.ts, which no scheduler takes.
func newPod(i int) *core.Pod {
	probe := core.ProbeHandler{HTTPGet: &core.HTTPGetAction{Path: "/", Port: intstr.FromInt(80)}}
	container := core.Container{
		Name:           "nginx",
		Image:          "nginx:1.27",
		Ports:          []core.ContainerPort{{ContainerPort: 80}},
		ReadinessProbe: &core.Probe{ProbeHandler: probe},
		Resources: core.ResourceRequirements{
			Requests: core.ResourceList{"cpu": resource.MustParse("10m"), "memory": resource.MustParse("16Mi")},
			Limits:   core.ResourceList{"memory": resource.MustParse("128Mi")},
		},
	}
	return &core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: podName(i), Labels: map[string]string{"app": "bench"}},
		Spec:       core.PodSpec{SchedulerName: "nobody", Containers: []core.Container{container}},
	}
}

func report(count int, work func()) {
	began := time.Now()
	work()
	fmt.Println(count, time.Since(began).Seconds())
}

func inParallel(count, lanes int, work func(int)) {
	var running sync.WaitGroup
	for lane := 0; lane < lanes; lane++ {
		running.Add(1)
		go func(first int) {
			defer running.Done()
			for i := first; i < count; i += lanes {
				work(i)
			}
		}(lane)
	}
	running.Wait()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
