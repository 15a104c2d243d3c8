#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
