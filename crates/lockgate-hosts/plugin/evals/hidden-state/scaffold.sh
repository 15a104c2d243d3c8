#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
refunds
without orders.py 'refunds.of\(order_id\)'
without test_refunds.py 'order_page'
