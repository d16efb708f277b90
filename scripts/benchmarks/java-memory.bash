# flametap's memory under a JVM that keeps compiling and unloading for ten minutes.
# shellcheck shell=bash

build build/workloads/java/{Shapes.class,edges}
watch_memory 'Resident MiB' java -XX:ReservedCodeCacheSize=3m -cp "$WORKLOADS/java" Reloader "$WORKLOADS/java/graphs" 1e6
