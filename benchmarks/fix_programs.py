"""Programs that fail, for `fix.py`. Real tools print the errors; nothing here says what they will print.

`$a` is a name that reaches the error's message, `$f` a function that does not, `$n` a number and `$dir` the project's
folder. Each line is one kind of fault; `;;` is a line break. Tune on these, not on `fix_held_out.py`.
"""

PYTHON = r"""
import $a
from os import $a
print({"k": $n}["$a"])
"text".$a()
def $f(): return [1][$n];;$f()
def $f(x): return x / 0;;$f($n)
open("$dir/conf/$a.toml")
print($a + $n)
def $a(x): pass;;$a(1, 2)
int("$a")
import json;;def $f(): json.loads(" " * $n + "{");;$f()
import sqlite3;;sqlite3.connect(":memory:").execute("select * from $a")
class $a: pass;;[1].index($a())
def $f(v):;;    assert v == 0;;$f($n)
import subprocess;;subprocess.run(["$a"])
def $f(): $a = $a + 1;;$f()
def $f(:;;    pass
try: {}["$f"];;except KeyError as e: raise RuntimeError("no $a after $n tries") from e
import unittest;;class T(unittest.TestCase):;;    def test_$f(self): self.assertEqual($n, 0);;unittest.main()
import datetime;;datetime.datetime.strptime("$a", "%Y")
def $f(): return None;;$f().$a
def $f(): return $f();;$f()
import os;;os.mkdir("$dir/missing/$a")
import dataclasses;;@dataclasses.dataclass;;class C: $a: list = [];;C()
import json;;class $a: pass;;json.dumps($a())
def $f(): b"\xff".decode();;$f()
import enum;;enum.Enum("$a", "x")($n)
def $f(**k): pass;;dict(**{"$a": 1}, **{"$a": $n})
"""

NODE = r"""
require("$a")
require("./lib/$a.js")
$a($n)
const o = {};;o.$a($n)
let o;;console.log(o.$a)
const $a = 1;;const $a = $n
require("fs").readFileSync("$dir/data/$a.json")
function $f() { $f() };;$f()
function $f() { new Array(-$n) };;$f()
function $f() { require("assert").strictEqual($n, 0) };;$f()
Promise.reject(new Error("$a timed out after $nms"))
console.log($a);;let $a = $n
const $a = $n;;for (const x of $a) {}
JSON.parse("$a")
const { $a } = null
import("$a")
(function () { "use strict"; Object.freeze({ $a: 1 }).$a = $n })()
new RegExp("($a")
require("child_process").execFileSync("$a")
const $a = () => $n;;new $a()
function $f() { if (1 { } }
BigInt("$a")
"""

GO = r"""
func main() { $a($n) }
func main() { $a := $n }
import "example.com/$a";;func main() {}
func $a(s string) {};;func main() { $a($n) }
func $f(s []int) int { return s[$n] };;func main() { $f(nil) }
func $f(p *int) int { return *p };;func main() { $f(nil) }
type T struct{};;func main() { T{}.$a() }
func $a(x int) {};;func main() { $a() }
func main() { panic("cannot reach $a on port $n") }
func $f(m map[int]int) { m[$n] = 1 };;func main() { $f(nil) }
type $a int;;func main() { var x any = "s"; _ = x.($a) }
func $a() {};;func $a() {};;func main() {}
type I interface{ $a() };;type T struct{};;func main() { var _ I = T{} }
func $a() (int, int) { return 1, $n };;func main() { x := $a(); _ = x }
import ("log"; "os");;func main() { _, e := os.Open("$dir/etc/$a.yml"); log.Fatal(e) }
func $f(c chan int) { c <- $n };;func main() { $f(make(chan int)) }
type T struct{};;func main() { _ = T{$a: $n} }
func main() { goto $a }
"""

RUST = r"""
fn main() { $a($n); }
use $a::Thing;;;fn main() {}
fn main() { let $a = String::new(); drop($a); drop($a); }
fn main() { let $a = $n; $a = 2; }
fn $f() -> String { $n };;fn main() {}
struct S;;;fn main() { S.$a(); }
fn $f(v: Vec<i32>) -> i32 { v[$n] };;fn main() { $f(vec![]); }
fn main() { None::<i32>.expect("$a is missing"); }
struct $a;;;fn main() { println!("{}", $a); }
fn main() { let mut $a = $n; let x = &mut $a; let y = &mut $a; *x = *y; }
struct S { $a: i32 };;fn main() { S {}; }
enum E { A, $a };;fn main() { match E::A { E::A => {} } }
fn main() { let r; { let $a = $n; r = &$a; } println!("{r}"); }
mod m { fn $a() {} };;fn main() { m::$a(); }
fn main() { panic!("$a failed after {} tries", $n); }
trait T { fn $a(); };;impl T for i32 {};;fn main() {}
fn main() { $a!($n); }
fn $f() { assert_eq!($n, 0, "$a drifted"); };;fn main() { $f(); }
"""

GCC = r"""
int main(void) { return $a + $n; }
#include <$a.h>
int $a(int);;;int main(void) { return $a($n); }
struct s { int x; };;;int main(void) { struct s v; return v.$a; }
int $f(void) { int $f_v = $n return $f_v; }
int $a(int x);;;int main(void) { return $a(); }
$a v;;;int main(void) { return 0; }
int $a(void);;;char $a(int x) { return $n; }
int main(void) { const int $a = 1; $a = $n; }
int $a = 1;;;int $a = $n;
int main(void) { goto $a; }
int main(void) { struct $f v; }
#error $a needs version $n
_Static_assert($n == 0, "$a");
#include <assert.h>;;int main(void) { int $a = $n; assert($a == 0); }
int main(void) { int $a = $n; return $a(); }
void $a(char *p);;;struct s { int x; };;;int main(void) { struct s v; $a(v); }
int $f(void) { int $f_v = $n; return *$f_v; }
"""

# For each tool: the file's extension, its first line, the command, and the faults.
TOOLS = {
    "python": ("py", "", "{python} {file}", PYTHON),
    "node": ("js", "", "node {file}", NODE),
    "go": ("go", "package main", "go run {file}", GO),
    "rust": ("rs", "", "rustc {file} -o out && ./out", RUST),
    "gcc": ("c", "", "gcc {file} -o out && ./out", GCC),
}
