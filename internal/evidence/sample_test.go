package evidence_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"spoor/internal/evidence"
)

// shop is the sample project.
var shop = map[string]string{
	"app/shop/limits.py": `"""Limits of the shop."""
import math

CURRENCY = "eur-cent"
BACKUP_CURRENCY = "usd-cent"
CART_SIZE = 25
RETRIES = 3
SANDBOX = False
AUDIT = True
LEVEL = "info"
TTL = 60 * 15
OFFSET = -1

class Cart:
    size: int = CART_SIZE

    def total(self, items):
        if len(items) >= self.size:
            raise ValueError("cart is full")
        return math.fsum(items)

def debug(cart):
    return cart.total([])`,
	"app/shop/pay.go": `package shop

func (g *Gateway) Charge(cents int) error {
	if cents <= 0 {
		return ErrAmount
	}
	return g.send(cents,
		defaultRoute)
}`,
	"app/shop/util.py":  "def slug(name):\n    return name.lower()",
	"app/admin/util.py": "def ban(user):\n    user.active = False",
	"ops/stack.yml":     "cache:\n  image: redis:7.2\n  address: cache.internal:6379\n  rules: conf/rules.json",
	"ops/start.sh":      "#!/bin/sh\nWORKERS=4\nexec shop --port 8100",
	"Dockerfile":        "FROM alpine:3.20\nUSER shop",
	"文件/退貨 規則.md":       "# 退貨\n七天內可以退貨。\nВозврат возможен семь дней.",
}

const shopRoot = "/srv/shop"

func read(call, path, content string) evidence.Observation {
	o := evidence.Observation{Call: call, AboutFiles: true}
	var shown strings.Builder
	for i, text := range strings.Split(content, "\n") {
		fmt.Fprintf(&shown, "%d: %s\n", i+1, text)
		o.Lines = append(o.Lines, evidence.Line{Server: "files", Root: shopRoot, Path: path, Number: i + 1, Text: text})
	}
	o.Text = shown.String()
	return o
}

// ticks lets answers be written as raw strings, with ´ for a backtick.
func ticks(answer string) string { return strings.ReplaceAll(answer, "´", "`") }

func check(answer string, observations ...evidence.Observation) evidence.Result {
	return evidence.Check(evidence.Input{
		Answer: ticks(answer), Question: "Is it gbp-penny?", Tools: []string{"files__read_file"}, Observations: observations,
	})
}

func wholeShop() []evidence.Observation {
	var all []evidence.Observation
	for _, path := range slices.Sorted(maps.Keys(shop)) {
		all = append(all, read(fmt.Sprint("c", len(all)+1), path, shop[path]))
	}
	return all
}

func codes(r evidence.Result) []string {
	var all []string
	for _, p := range r.Problems {
		all = append(all, p.Code)
	}
	return all
}
