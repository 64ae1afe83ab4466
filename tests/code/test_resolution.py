"""Each kind of use that the resolver must find, as a small repository that marks its own answers.

A line that ends in `<- Target` must be a resolved use of that target, and no other line may be one.
"""

import re
import textwrap

import pytest

MARK = re.compile(r"<- ([\w.:?!=, ]+)$")

CASES = {
    "python functions as values, and properties": {
        "api.py": """
            from fastapi import Depends
            def member(): ...
            def me(m=Depends(member)): ...  # <- member
            def shadowed(member): print(member)
            HOOKS = {"a": member}  # <- member
            class Loan:
                @property
                def overdue(self): return True
                def renew(self): ...
                def plan(self, timer): timer.start(callback=self.renew)  # <- Loan.renew
            def fine(loan: Loan): return loan.overdue.real  # <- Loan.overdue
            def other(thing): return thing.renew
            def is_stock(kind): return kind.renew is Loan.renew
            def is_late(loan: Loan): return loan.overdue == 1  # <- Loan.overdue
        """
    },
    "java method references": {
        "Jobs.java": """
            class Jobs {
              static void stamp(String s) {}
              void send(String s) {}
              void all(java.util.List<String> l, String send) {
                l.forEach(Jobs::stamp); // <- Jobs.stamp
                l.forEach(this::send); // <- Jobs.send
                l.add(send);
              }
            }
        """
    },
    "go functions as values": {
        "main.go": """
            package main
            type Server struct{}
            func (s *Server) stop() {}
            func less() {}
            func run(s *Server) {
                onExit(s.stop) // <- Server.stop
                _ = Options{Compare: less} // <- less
                less := 3
                print(less)
            }
        """
    },
    "c function pointers": {
        "a.c": """
            static int less(int a) { return a; }
            struct ops table = { .compare = less }; // <- less
            void run(void) { sort(&less); } // <- less
            void shadowed(int less) { sort(less); }
        """
    },
    "c++ in a header with only structs": {
        "oven.h": """
            struct Oven {
              void Heat() const {}
              void Warm() { Heat(); } // <- Oven.Heat
            };
        """,
        "main.cc": "void Plan() { Later(&Oven::Heat); } // <- Oven.Heat",
    },
    "c# method groups, properties and null chains": {
        "A.cs": """
            class Shelf {
                public Shelf Next;
                public bool IsFull => true;
                void Dust() { }
                void Check(Shelf s) {
                    Clicked += Dust; // <- Shelf.Dust
                    s?.Next?.Dust(); // <- Shelf.Dust
                    if (IsFull) return; // <- Shelf.IsFull
                    Log(s.Next.IsFull); // <- Shelf.IsFull
                }
            }
        """
    },
    "kotlin references, getters and bodies on one line": {
        "A.kt": """
            interface Wire { fun send() }
            class Pool { fun shrink() {} }
            class Tank {
                val level: Int get() = 1
            }
            fun tidy(pool: Pool) {}
            fun run(pools: List<Pool>, tank: Tank) {
                pools.forEach(::tidy) // <- tidy
                pools.forEach(Pool::shrink) // <- Pool.shrink
                println(tank.level) // <- Tank.level
            }
        """
    },
    "ruby callbacks": {
        "loans.rb": """
            class LoansController < ApplicationController
              before_action :need_card, only: :index # <- need_card
              after_action :log, if: :staff? # <- staff?
              def index = render(:need_card)
              def need_card; end
              def staff?; end
            end
        """
    },
    "php callables": {
        "a.php": """
            <?php
            class Jobs {
                function stamp() {}
                function run($all) {
                    array_map([$this, 'stamp'], $all); // <- Jobs.stamp
                    array_map([Jobs::class, 'stamp'], $all); // <- Jobs.stamp
                    array_map($this->stamp(...), $all); // <- Jobs.stamp
                    print_r(['a', 'stamp']);
                }
            }
        """
    },
    "swift computed properties": {
        "A.swift": """
            struct Tank {
                var level: Int { 1 }
            }
            func run(tank: Tank) -> Int {
                return tank.level // <- Tank.level
            }
        """
    },
    "rust traits and macros": {
        "Cargo.toml": '[package]\nname = "t"',
        "src/lib.rs": """
            pub trait Twice { fn twice_over(self) -> Self; }
            impl Twice for u32 { fn twice_over(self) -> Self { self * 2 } }
            fn known(n: u32) { n.twice_over(); } // <- Twice.twice_over
            fn unknown() { library::number().twice_over(); } // <- Twice.twice_over
            pub struct Pin;
            impl Pin { fn make() -> Pin { Pin } fn push(&self) {} }
            impl Pin { fn twice(&self) { select! { _ = wait() => self.push() } } } // <- Pin.push
            case! { name: first, value: Holder { p: Pin::make() } } // <- Pin.make
            macro_rules! pins { () => { Pin::make().push() }; } // <- Pin.make, Pin.push
            fn run(pin: Pin) {
                matches!(pin.push(), Kind::A { .. }); // <- Pin.push
                let all = vec![Pin::make()]; // <- Pin.make
                repeat_with(Pin::make); // <- Pin.make
            }
        """,
    },
    "rust patterns, closures and collections": {
        "src/lib.rs": """
            #[derive(Default)]
            struct Disk;
            impl Disk { fn save(&self) {} }
            struct Cloud;
            impl Cloud { fn save(&self) {} }
            struct Wrapped(Cloud);
            enum Store { Local(Disk), Remote { cloud: Cloud } }
            fn run(store: Store, disks: Vec<Disk>, clouds: HashMap<Disk, Cloud>, wrapped: Wrapped) {
                match store {
                    Store::Local(it) => it.save(), // <- Disk.save
                    Store::Remote { cloud } => cloud.save(), // <- Cloud.save
                }
                disks.iter().filter(|_| true).for_each(|disk| disk.save()); // <- Disk.save
                if let Some(disk) = disks.first() { disk.save(); } // <- Disk.save
                for (key, value) in &clouds {
                    key.save(); // <- Disk.save
                    value.save(); // <- Cloud.save
                }
                wrapped.0.save(); // <- Cloud.save
                Disk::default().save(); // <- Disk.save
            }
        """
    },
    "c++ variables, iterators and overloads": {
        "a.h": "struct Disk { Disk(int); void Save(const std::string& name); };\nstruct Cloud { void Save(int); };",
        "a.cc": """
            using namespace std;
            void Disk::Save(const string& name) {}
            void Log(const char* format, ...) {}
            void Log(const char* format, va_list list) {}
            void Run(vector<Disk*> disks, map<int, Disk> named, int size, string text, void* any) {
              Disk disk(size);
              disk.Save(text); // <- a.cc:2
              for (vector<Disk*>::iterator i = disks.begin(); i != disks.end(); ++i) (*i)->Save(text); // <- a.cc:2
              for (auto& [key, each] : named) each.Save(text); // <- a.cc:2
              named.find(1)->second.Save(text); // <- a.cc:2
              static_cast<Disk*>(any)->Save(text); // <- a.cc:2
              static_cast<Cloud*>(any)->Save(1);
              ::Log("%s", text.c_str()); // <- a.cc:3
            }
        """,
    },
    "c++ with an #if through a function's head": {
        "a.cc": """
            namespace {
            int Size() { return 1; }
            }
            Disk::Disk()
            #ifdef _WIN32
            : cached_(true) {
              Probe();
            }
            #else
            {}
            #endif
            int Open(int a) {
            #if FAST
              if (a) {
            #else
              if (!a) {
            #endif
                return Size(); // <- Size
              }
            }
            int Close() { return Open(1); } // <- Open
        """
    },
    "rust collections of our own": {
        "src/lib.rs": """
            struct Disk;
            impl Disk { fn save(&self) {} }
            struct Table<V> { rows: Vec<V> }
            impl<V> Table<V> { fn all(&self) -> impl Iterator<Item = &V> { self.rows.iter() } }
            fn run(table: Table<Disk>) {
                for disk in table.all() { disk.save(); } // <- Disk.save
            }
        """
    },
    "c# extension methods": {
        "Json.cs": "namespace Shop.Json;\nstatic class Json { public static string ToJson(this object it) => null; }",
        "A.cs": """
            using Shop.Json;
            class A { void Run() { Library.Make().ToJson(); } } // <- ToJson
        """,
        "B.cs": "class B { void Run() { Library.Make().ToJson(); } }",
    },
    "c# extension blocks": {
        "More.cs": """
            namespace Shop;
            static class More {
                extension<T>(T value) {
                    public T Pipe(Func<T, T> step) => step(value);
                }
                extension(Format format) {
                    public string Label() => "";
                }
            }
            enum Format { Csv }
            class A {
                void Run(Format? format) {
                    Library.Make().Pipe(x => x); // <- Pipe
                    format.Value.Label(); // <- Label
                    Library.Make().Label();
                }
            }
        """
    },
    "c++ aliases of types and namespaces": {
        "a.cc": """
            namespace disk::table { void Probe() {} }
            namespace dt = disk::table;
            struct Engine { using Hook = Callback; void On(Hook hook); };
            void Engine::On(Callback hook) {}
            void Run(Engine engine) {
              dt::Probe(); // <- Probe
              engine.On(Make()); // <- a.cc:4
            }
        """
    },
    "kotlin lambdas, extensions and casts": {
        "Disk.kt": """
            package store
            class Disk @Inject constructor(private val path: String) {
                fun save() {}
            }
            class Cloud {
                fun save() {}
            }
            fun Scope.drawDisk() {}
            fun withCloud(block: Cloud.() -> Unit) {}
            fun eachCloud(block: (Cloud) -> Unit) {}
        """,
        "Run.kt": """
            package app
            import store.*
            import store.drawDisk
            fun state(of: Int) = 1
            class Model(val disks: List<Disk>, val any: Any) {
                val state: Flow<Int> = state(1) // <- Run.kt:4
                val late by lazy { Cloud() }
                fun run() {
                    disks.forEach { it.save() } // <- Disk.save
                    disks.first().let { disk -> disk.save() } // <- Disk.save
                    Cloud().apply { save() } // <- Cloud.save
                    withCloud { save() } // <- Cloud.save
                    eachCloud { it.save() } // <- Cloud.save
                    late.save() // <- Cloud.save
                    if (any is Disk) any.save() // <- Disk.save
                    Canvas { drawDisk() } // <- drawDisk
                    panel() // <- panel
                }
            }

            @Preview
            @Composable
            private fun panel() {
                Text("a")
            }
        """,
        "Other.kt": "package other\nfun run() { Canvas { drawDisk() } }",
    },
    "ruby records, names and class methods": {
        "models.rb": """
            class Order < ApplicationRecord
              belongs_to :buyer, class_name: "Person"
              def ship; end
              def total=(amount); end
              def mark_as_paid!; end
              def thank = buyer.notify # <- Person.notify
            end
            class Person
              def notify; end
              def ship; end
            end
            class Job
              def self.call = new.call # <- models.rb:14
              def call; end
            end
        """,
        "run.rb": """
            def run(thing, other, order)
              Order.find(1).ship # <- Order.ship
              Order.where(paid: true).each { |it| it.ship } # <- Order.ship
              Order.all.each(&:ship) # <- Order.ship
              @last_order.ship # <- Order.ship
              order.total = 1 # <- models.rb:4
              thing.mark_as_paid! # <- mark_as_paid!
              other.ship
              Job.call # <- models.rb:13
            end
            RSpec.describe Person do
              let(:one) { create(:order) }
              it { one.ship } # <- Order.ship
              it { described_class.new.notify } # <- Person.notify
            end
        """,
    },
    "php docblocks and containers": {
        "a.php": """
            <?php
            class Disk { function save() {} }
            class Cloud { function save() {} }
            /** @property Cloud $remote */
            class Job {
                /** @var Disk */
                private $local;
                /**
                 * @param Cloud[] $all
                 * @return Disk
                 */
                function run($all, $any) {
                    $this->local->save(); // <- Disk.save
                    $this->remote->save(); // <- Cloud.save
                    foreach ($all as $one) $one->save(); // <- Cloud.save
                    $this->run([], 1)->save(); // <- Disk.save
                    app(Cloud::class)->save(); // <- Cloud.save
                    $any->save();
                }
            }
        """
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_marked_lines_are_the_resolved_uses(tree, files):
    wanted = {}
    for path, text in files.items():
        for number, line in enumerate(textwrap.dedent(text).lstrip("\n").splitlines(), 1):
            mark = MARK.search(line)
            for target in mark[1].split(", ") if mark else ():
                wanted.setdefault(target, set()).add((path, number))
    tree.write(files)
    sites = {target: tree.json("callers", target)["callers"] for target in wanted}
    assert wanted
    assert {name: {(s["path"], s["line"]) for s in found if not s["guess"]} for name, found in sites.items()} == wanted


def test_a_use_that_is_no_call_says_so(tree):
    tree.write(CASES["python functions as values, and properties"])
    assert "me [as value]" in tree.text("callers", "member")
    assert "fine [as property]" in tree.text("callers", "overdue")


def test_a_file_that_parses_badly_keeps_the_rest_of_its_symbols(tree):
    broken = "class Broken {fun a()}\n\nclass Pool {\n    fun shrink() {}\n}\n\nfun run() {\n    Pool().shrink()\n}\n"
    tree.write({"A.kt": "interface Wire {fun send()}\n" + broken})
    assert tree.callers("Pool.shrink") == ["run"]
