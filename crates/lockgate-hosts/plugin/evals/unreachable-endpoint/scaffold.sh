#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
refunds
without orders.py 'POST /refund/decline'
without test_refunds.py 'support_page'
