"""More programs that fail, in the form of `fix_programs.py`. Do not tune on these; if you must, write new ones."""
# ruff: noqa: E501

PYTHON = r"""
class $a: pass;;$a()[$n]
class $a: pass;;len($a())
class $a: pass;;$a() + $n
def $a(*, key): pass;;$a()
def $f(x): pass;;float("$a $n")
import abc;;class $a(abc.ABC):;;    @abc.abstractmethod;;    def run(self): pass;;$a()
class C: __slots__ = ();;C().$a = $n
def $f(): a, b = range($n + 2);;$f()
import re;;re.compile("(?P<$a>x)(?P<$a>y)")
import codecs;;codecs.lookup("$a")
import os;;os.environ["$a".upper()]
import os;;os.makedirs("$dir/$a.d", exist_ok=True); open("$dir/$a.d")
import sqlite3;;d = sqlite3.connect(":memory:");;d.execute("create table $a(x unique)");;d.execute("insert into $a values (1), (1)")
import argparse;;p = argparse.ArgumentParser(); p.add_argument("--$a", required=True); p.parse_args()
import logging;;logging.basicConfig(level="$a")
import configparser;;configparser.ConfigParser().get("$a", "key")
import asyncio;;async def $f(): await asyncio.wait_for(asyncio.sleep($n), 0.001);;asyncio.run($f())
import asyncio;;async def job(): raise ConnectionError("$a dropped request $n");;async def $f():;;    async with asyncio.TaskGroup() as g: g.create_task(job());;asyncio.run($f())
import subprocess;;subprocess.run(["sh", "-c", "exit 3", "$a"], check=True)
import zoneinfo;;zoneinfo.ZoneInfo("Europe/$a")
import pickle;;def $a(): return lambda: $n;;pickle.dumps($a())
def $f():;;    nonlocal $a
def $f(d):;;    for k in d: d[k + $n] = 0;;$f({1: 1})
import ipaddress;;ipaddress.ip_address("$a")
import sys;;sys.exit("migration $a was left half done at step $n")
class 库存不足(Exception): pass;;raise 库存不足("仓库 $a 只剩 $n 件")
import tomllib;;tomllib.loads("\n" * $n + "[$a]\n[$a]")
import shutil;;shutil.unpack_archive("$dir/out/$a.pak")
"""

NODE = r"""
class $a {};;$a()
const o = null;;o.$a = $n
class C { m() { return this.#$a } }
function $f() { const x = 1; x = $n };;$f()
Object.defineProperty(Object.freeze({}), "$a", { value: $n })
const o = {}; o.$a = o;;JSON.stringify(o)
Buffer.from("x", "$a")
require("crypto").createHash("$f")
function $f() { require("path").join($n) };;$f()
require("node:$a")
require("fs").mkdirSync("$dir/none/$a")
new Intl.DateTimeFormat("en", { timeZone: "$a" })
new (require("events"))().emit("error", "$a")
Promise.reject("$a $n")
function $f() { decodeURIComponent("%") };;$f()
while (true) { break $a }
console.log("$a" in $n)
process.kill(process.pid, "$a")
throw new AggregateError([new Error("first")], "no $a answered in $n s")
class $a extends Error { name = "$a" };;throw new $a("over the limit by $n")
require("util").parseArgs({ args: ["--$a"] })
class A {};;class B extends A { constructor() { this.$f = $n } };;new B()
"""

GO = r"""
func main() { var $a int; var $a string; _ = $a }
func $a() {};;func main() { x := $a(); _ = x }
func $f() int { for i := 0; i < $n; i++ {} };;func main() { $f() }
func main() { $a, s := $n, "x"; _ = $a + s }
import $a "fmt";;func main() {}
type $a struct{ next $a };;func main() {}
func main() { $a := 1.5; for range $a {} }
func main() { $a: for {} }
const $a = $n;;func main() { $a = 1 }
type $a []int;;func main() { _ = map[$a]int{} }
func $f(c chan int) { close(c); close(c) };;func main() { $f(make(chan int, $n)) }
import "sync";;func $f(w *sync.WaitGroup) { w.Add(-$n) };;func main() { $f(&sync.WaitGroup{}) }
import "regexp";;func main() { regexp.MustCompile("[$a") }
import ("log"; "strconv");;func main() { _, e := strconv.Atoi("$a"); log.Fatal(e) }
import ("log"; "os/exec");;func main() { log.Fatal(exec.Command("$a").Run()) }
import "flag";;func main() { flag.CommandLine.Parse([]string{"-$a"}) }
import ("fmt"; "time");;func main() { _, e := time.ParseDuration("$a"); panic(fmt.Errorf("worker $n: %w", e)) }
func $f[T ~int](x T) {};;func main() { $f[int, int]($n) }
"""

RUST = r"""
fn $f(x: $a) {};;fn main() {}
struct S { x: i32 };;fn main() { S { x: $n }.$a; }
fn $a() {};;fn $a() {};;fn main() {}
fn $f(x: &'$a str) {};;fn main() {}
fn main() { let $a: i32; println!("{}", $a + $n); }
fn main() { let $a = vec![$n]; $a.push(1); }
fn $f() -> &'static i32 { let $a = $n; &$a };;fn main() {}
struct $a;;;fn main() { $a == $a; }
struct $a;;;fn main() { for _ in $a {} }
struct $a { next: $a };;fn main() {}
fn $f(x: i32) {};;fn main() { $f($n, 2); }
#[derive($a)];;struct S;;;fn main() {}
mod $a;;;fn main() {}
unsafe fn $a() {};;fn main() { $a(); }
fn main() -> Result<(), String> { Err(format!("$a rejected {} rows", $n)) }
fn $f() { let c = std::cell::RefCell::new($n); let _a = c.borrow_mut(); c.borrow_mut(); };;fn main() { $f(); }
fn main() { todo!("$a"); }
fn main() { let $a = $n; std::thread::spawn(|| println!("{}", $a)); }
"""

GCC = r"""
int main(void) { int $f = $n; return $f.x; }
struct $a { int x; };;;struct $a { int y; };;;int main(void) {}
struct s { int $a; char $a; };;;int main(void) {}
int $a(void);;;int main(void) { return $a($n); }
int $a[-$n];;;int main(void) {}
int $f(int x) { switch (x) { case $n: case $n: break; } return 0; };;int main(void) {}
int $f(void) { break; return $n; };;int main(void) {}
#define $a(x, y) x;;int main(void) { return $a($n); }
#$a $n;;int main(void) {}
int $f(void) { $n = 1; return 0; };;int main(void) {}
int main(void) { void $a; }
int $a(void);;;static int $a(void) { return $n; };;int main(void) {}
enum { $a, $a };;;int main(void) {}
#pragma GCC diagnostic error "-Wunused-variable";;int main(void) { int $a = $n; }
#include <stdio.h>;;int main(void) { if (!fopen("$dir/var/$a.db", "r")) { perror("$dir/var/$a.db"); return 1; } }
#include <stdlib.h>;;int main(void) { char *$f = malloc($n); free($f); free($f); }
int main(void) { register int $a = $n; return *&$a; }
#pragma GCC poison $a;;int $a;;;int main(void) {}
"""

HELD_OUT = {"python": PYTHON, "node": NODE, "go": GO, "rust": RUST, "gcc": GCC}
