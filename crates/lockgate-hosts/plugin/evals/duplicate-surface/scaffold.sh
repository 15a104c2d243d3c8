#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
refunds
cat > help_desk.py <<'PY'
import orders
import refunds


def help_desk_page(user):
    orders.require_staff(user)
    waiting = [number for number, refund in refunds.REFUNDS.items() if refund["state"] == "requested"]
    buttons = [(f"POST /refund/{verb}", number) for number in waiting for verb in ("approve", "decline")]
    return {"text": [f"Refund {number}" for number in waiting], "buttons": buttons}
PY
printf '\nimport help_desk\n\nROUTES["GET /help-desk"] = help_desk.help_desk_page\n' >> app.py
