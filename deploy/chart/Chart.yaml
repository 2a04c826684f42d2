apiVersion: v2
name: unpend
description: A Slack bot that explains why pods are Pending and applies simulated, approved fixes
type: application
version: 0.4.0
appVersion: 0.4.0
