apiVersion: v2
name: eshkol
description: Groups and grades students' short answers
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0" # for gRPC probes
