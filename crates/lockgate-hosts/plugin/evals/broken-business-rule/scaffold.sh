#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
refunds
without refunds.py 'gift_card|Gift card'
without test_refunds.py '"ada", 2,'
