"""Components, templates and the idioms of JavaScript, each as a small repository."""

import pytest

MONEY = {"src/money.ts": "export function price(n: number) { return n; }", "package.json": "{}"}

# Each case has its files, and for each target the places of its resolved uses.
RESOLVED = {
    "vue with script setup": (
        {
            **MONEY,
            "src/cart-row.vue": "<template><i /></template>",
            "src/Cart.vue": """
                <template>
                  <!-- {{ price(0) }} -->
                  <cart-row v-for="price in rows" :key="price(1)" @click="empty" />
                  <b title="price(2)" :class="{ low: price(3) > 1 }">it's {{
                    price(4) }}</b>
                  <List #default="{ empty }"><br>{{ empty() }}</List>
                  <a @click="store.add(1); empty()" />
                </template>
                <script setup lang="ts">
                import { price } from "@/money";
                import CartRow from "./cart-row.vue";
                import { useCart } from "./store";
                const store = useCart();
                const empty = () => price(5);
                </script>
                <style>a { color: price(6) }</style>
            """,
            "src/store.ts": """
                export const useCart = defineStore("cart", () => {
                  function add(n: number) {}
                  return { add };
                });
            """,
        },
        {
            "price": "Cart.vue:4 Cart.vue:5 Cart.vue:14",
            "empty": "Cart.vue:3 Cart.vue:7",
            "CartRow": "Cart.vue:3",
            "add": "Cart.vue:7 store.ts:3",
        },
    ),
    "vue with options": (
        {
            "api.js": "export function save() {}",
            "Form.vue": """
                <template><a @click="save">{{ total }}</a></template>
                <script>
                import { save } from "./api";
                export default defineComponent({
                  computed: { total() { return 1; } },
                  methods: {
                    save() { save(); },
                    close() { this.save(); },
                  },
                });
                </script>
            """,
            "Page.vue": '<script setup>\nimport Editor from "./Form.vue";\n</script>\n<template><Editor /></template>',
        },
        {
            "Form.save": "Form.vue:1 Form.vue:8",
            "api.js:save": "Form.vue:7",
            "total": "Form.vue:1",
            "Form": "Page.vue:4",
        },
    ),
    "svelte": (
        {
            "src/lib/money.ts": MONEY["src/money.ts"],
            "src/Tag.svelte": "<b>tag</b>",
            "src/Shop.svelte": """
                <script>
                  import { price } from "$lib/money";
                  import Tag from "./Tag.svelte";
                  function buy() {}
                </script>
                {#if price(1) > 2}<Tag on:click={buy} />{:else if price(2)}it's free{/if}
                {#each offers as price (price.id)}{price()}{/each}
                <a title="costs {price(3)}">price(4)</a>
            """,
        },
        {"price": "Shop.svelte:6 Shop.svelte:8", "buy": "Shop.svelte:6", "Tag": "Shop.svelte:6"},
    ),
    "astro": (
        {
            **MONEY,
            "src/Card.astro": "<b />",
            "src/Home.astro": """
                ---
                import { price } from "./money";
                import Card from "./Card.astro";
                const low = price(1);
                ---
                {items.map((item) => <Card cost={price(item)} />)}
            """,
        },
        {"price": "Home.astro:4 Home.astro:6", "Card": "Home.astro:6"},
    ),
    "wrapped and passed functions": (
        {
            "List.tsx": """
                function List() {
                  const pick = useCallback((n: number) => n, []);
                  const later = _.debounce(function () { pick(1); }, 5);
                  return <a onClick={pick} onBlur={() => later()} />;
                }
                export default memo(List);
            """,
            "App.tsx": 'import Rows from "./List";\nconst App = (pick) => <Rows onPick={pick} />;',
        },
        {"pick": "List.tsx:3 List.tsx:4", "later": "List.tsx:4", "List.tsx:List": "List.tsx:6 App.tsx:2"},
    ),
    "objects of functions, and properties": (
        {
            "db.ts": """
                function run() {}
                export default { run, quote() {} };
                export const api = { users: { list() {} }, go: run };
                export class Loan {
                  get late() { return true; }
                  fees = { waive: () => this.late };
                }
            """,
            "use.ts": """
                import db, { api, Loan } from "./db";
                const { run } = db;
                run();
                db.quote();
                api.users.list();
                api.go();
                if (new Loan().late) new Loan().fees.waive();
            """,
        },
        {
            "db.ts:run": "db.ts:3 use.ts:3 use.ts:6",
            "db.quote": "use.ts:4",
            "list": "use.ts:5",
            "late": "db.ts:6 use.ts:7",
            "waive": "use.ts:7",
        },
    ),
    "erb": (
        {
            "book.rb": "class Book\n  def self.newest; end\nend",
            "show.html.erb": "<%# Book.newest %>\n<% if x # why %><%= Book.newest -%><% end %>\nBook.newest",
        },
        {"newest": "show.html.erb:2"},
    ),
    "razor": (
        {
            "Order.cs": "namespace Shop;\npublic class Order { public int Total(int n) { return n; } }",
            "Order.cshtml": """
                @using Shop
                @model Order
                @* @Model.Total(0) *@
                <b>@Model.Total(1).</b> me@Model.Total
                @if (Model.Total(2) > 1) { <i>@(Model.Total(3) + 1)</i> }
            """,
            "Counter.razor": '<a @onclick="Raise">Raise</a>\n@code {\n  void Raise() {}\n}',
            "Home.razor": "<h1>Hi</h1>\n<Counter />",
        },
        {"Total": "Order.cshtml:4 Order.cshtml:5", "Raise": "Counter.razor:1", "Counter": "Home.razor:2"},
    ),
    "xaml": (
        {
            "Main.xaml.cs": "namespace App;\npartial class Main { void Save(object s, EventArgs e) {} }",
            "Main.xaml": '<Window x:Class="App.Main">\n<Button Click="Save" />\n<Label Content="Save" />\n</Window>',
        },
        {"Save": "Main.xaml:2"},
    ),
}


def places(tree, target, guess):
    sites = tree.json("callers", target)["callers"]
    return {f"{site['path'].rpartition('/')[2]}:{site['line']}" for site in sites if site["guess"] == guess}


@pytest.mark.parametrize(("files", "wanted"), RESOLVED.values(), ids=RESOLVED)
def test_these_uses_are_resolved_and_no_others(tree, files, wanted):
    tree.write(files)
    found = {target: places(tree, target, guess=False) for target in wanted}
    assert found == {target: set(listed.split()) for target, listed in wanted.items()}


def test_what_a_template_is_given_is_guessed(tree):
    tree.write(
        {
            "loans.py": "class Loan:\n    def fine(self): ...\ndef money(n): ...",
            "templates/loan.html": "{# loan.fine #} loan.fine\n{% if loan.fine %}\n{{ 3|money }}{% endif %}",
            "book.rb": "class Book\n  def lendable?; end\nend",
            "show.html.erb": "<p>\n<% if @shown.lendable? %>yes<% end %>",
        }
    )
    assert places(tree, "fine", guess=True) == {"loan.html:2"}
    assert places(tree, "money", guess=True) == {"loan.html:3"}
    assert places(tree, "lendable?", guess=True) == {"show.html.erb:2"}


def test_a_change_reaches_the_users_of_a_component(tree):
    tree.write(
        {
            **MONEY,
            "src/Tag.svelte": '<script>import { price } from "./money";</script>\n{price(1)}',
            "src/Shop.svelte": '<script>import Tag from "./Tag.svelte";</script>\n<Tag />',
        }
    )
    assert [each["name"] for each in tree.json("impact", "price")["affected"]] == ["Tag", "Shop"]


def test_a_constant_is_used_in_markup_but_not_by_its_prose(tree):
    page = '<script>import { LIMIT } from "./limits";</script>\n<b>{LIMIT}</b>\n<i>the LIMIT</i>'
    tree.write({"limits.js": "export const LIMIT = 3;", "Page.svelte": page})
    answer = tree.json("refs", "LIMIT")
    assert {use["line"] for use in answer["references"] if use["path"] == "Page.svelte"} == {1, 2}
