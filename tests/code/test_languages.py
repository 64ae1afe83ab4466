"""In every language: imports, methods, inheritance, and a name that two definitions share."""

import re

import pytest

# Each repository has `Disk.save` and `Cloud.save`, and says who calls what.
REPOSITORIES = {
    "python": (
        {
            "app/__init__.py": "from .disk import Disk as Store",
            "app/disk.py": """
                class Disk:
                    def save(self): ...
                    def sync(self):
                        self.save()
                def open_disk():
                    return Disk()
                def helper(): ...
            """,
            "app/cloud.py": "class Cloud:\n    def save(self): ...\ndef helper(): ...",
            "app/jobs.py": """
                import app.cloud
                from app import Store
                from . import disk
                from .disk import helper as assist
                class Fast(Store):
                    def __init__(self, cloud: "app.cloud.Cloud | None"):
                        self.cloud = cloud
                    def inherited(self):
                        super().save()
                    def by_field(self):
                        self.cloud.save()
                def by_result():
                    disk.open_disk().save()
                def by_alias():
                    assist()
                def by_element(clouds: list[app.cloud.Cloud]):
                    for cloud in clouds:
                        cloud.save()
            """,
        },
        {
            "Disk.save": ["Disk.sync", "Fast.inherited", "by_result"],
            "Cloud.save": ["Fast.by_field", "by_element"],
            "disk.helper": ["by_alias"],
            "cloud.helper": [],
        },
    ),
    "javascript": (
        {
            "disk.js": """
                class Disk { save() {} sync() { this.save(); } }
                module.exports = Disk;
            """,
            "cloud.js": """
                function Cloud() {}
                Cloud.prototype.save = function () {};
                exports.helper = () => {};
                exports.Cloud = Cloud;
            """,
            "view.jsx": "export default function Panel() { return <p/>; }\nexport function helper() {}",
            "jobs.js": """
                import Box from "./view";
                const Store = require("./disk");
                const { helper, Cloud } = require("./cloud");
                class Fast extends Store { inherited() { super.save(); } }
                const byNew = () => { const store = new Store(); store.save(); helper(); };
                function byPrototype() { new Cloud().save(); return <Box/>; }
            """,
        },
        {
            "Disk.save": ["Disk.sync", "Fast.inherited", "byNew"],
            "Cloud.save": ["byPrototype"],
            "cloud.helper": ["byNew"],
            "view.helper": [],
            "Panel": ["byPrototype"],
        },
    ),
    "typescript": (
        {
            "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", /* note */ "paths": {"@/*": ["src/*"],}}}',
            "src/store/disk.ts": """
                export interface Saver { save(): void }
                export class Disk implements Saver { save(): void {} }
                export async function openDisk(): Promise<Disk> { return new Disk(); }
            """,
            "src/store/cloud.ts": "export class Cloud { save(): void {} }",
            "src/store/index.ts": 'export * from "./disk.js";\nexport { Cloud as Remote } from "./cloud";',
            "src/jobs.tsx": """
                import * as store from "@/store";
                import type { Remote, Saver } from "./store";
                export class Job {
                  constructor(private readonly remote: Remote) {}
                  byField() { this.remote?.save(); }
                }
                export const byResult = async () => { (await store.openDisk()).save(); };
                export function byInterface(saver: Saver) { saver.save(); }
            """,
        },
        {"Disk.save": ["byInterface", "byResult"], "Cloud.save": ["Job.byField"]},
    ),
    "go": (
        {
            "go.mod": "module example.com/shop",
            "store/disk.go": """
                package store
                type Disk struct{}
                func Open() (*Disk, error) { return nil, nil }
            """,
            "store/save.go": """
                package store
                type Cloud struct{}
                type Syncer interface { Save(); Sync() }
                func (d *Disk) Save() {}
                func (d *Disk) Sync() { d.Save() }
                func (c Cloud) Save() {}
            """,
            "main.go": """
                package main
                import db "example.com/shop/store"
                type Fast struct { *db.Disk; clouds []db.Cloud }
                func byResult() { disk, _ := db.Open(); disk.Save() }
                func (f Fast) embedded() { f.Save() }
                func (f Fast) byElement() { for _, cloud := range f.clouds { cloud.Save() } }
                func byInterface(s db.Syncer) { s.Save() }
            """,
        },
        {"Disk.Save": ["Disk.Sync", "Fast.embedded", "byInterface", "byResult"], "Cloud.Save": ["Fast.byElement"]},
    ),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "my-shop"',
            "src/lib.rs": """
                mod disk;
                pub mod jobs;
                cfg_net! {
                    #[path = "net/mod.rs"]
                    pub mod cloud;
                }
                pub use disk::Disk;
            """,
            "src/disk.rs": """
                pub struct Disk;
                impl Disk {
                    pub fn open() -> Result<Self, ()> { Ok(Disk) }
                    pub fn save(&self) -> bool { true }
                }
                #[cfg(test)]
                mod tests {
                    use super::*;
                    fn in_macro() { assert!(Disk::open().unwrap().save()); }
                }
            """,
            "src/net/mod.rs": "pub struct Cloud;\nimpl Cloud { pub fn save(&self) {} }",
            "src/jobs.rs": """
                use crate::{cloud::{self, Cloud as Remote}, Disk};
                use std::sync::Arc;
                struct Job { remote: Arc<Remote>, spare: Option<cloud::Cloud> }
                impl Job {
                    fn by_field(&self) { self.remote.save(); }
                    fn by_option(&self) { if let Some(spare) = &self.spare { spare.save(); } }
                }
                fn by_result() -> Result<(), ()> { let disk = Disk::open()?; disk.save(); Ok(()) }
            """,
            "tests/outside.rs": "use my_shop::Disk;\nfn by_crate(disk: &mut Disk) { disk.save(); }",
        },
        {"Disk.save": ["by_crate", "by_result", "tests.in_macro"], "Cloud.save": ["Job.by_field", "Job.by_option"]},
    ),
    "java": (
        {
            "src/store/Disk.java": """
                package store;
                public class Disk {
                    public void save(String text) {}
                    public void save(long size) {}
                    public void save(Object... items) {}
                    public static Disk open() { return new Disk(); }
                }
            """,
            "src/store/Cloud.java": "package store;\npublic class Cloud { public void save(String text) {} }",
            "src/jobs/Job.java": """
                package jobs;
                import static store.Disk.open;
                import store.*;
                class Job extends Disk {
                    java.util.List<Cloud> clouds;
                    void text() { save("a" + 1); }
                    void widened(int size) { open().save(size); }
                    void spread() { save(1, 2); }
                    void element() { for (var cloud : clouds) cloud.save(""); }
                    void anonymous() { new Cloud() { void run() { save(""); } }; }
                }
            """,
        },
        {
            "src/store/Disk.java:3": ["Job.text"],
            "src/store/Disk.java:4": ["Job.widened"],
            "src/store/Disk.java:5": ["Job.spread"],
            "Cloud.save": ["Job.anonymous.(anonymous).run", "Job.element"],
        },
    ),
    "c": (
        {
            "disk.h": "int flush(int force);\n#define TWICE(x) ((x) * 2)",
            "disk.c": '#include "disk.h"\nstatic void save(void) {}\nint flush(int force) { save(); return 0; }',
            "cloud.c": """
                #include "disk.h"
                static char *save(void) { return 0; }
                void upload(void) { save(); flush(TWICE(1)); }
                void by_pointer(int (*flush)(int)) { flush(1); }
            """,
        },
        {"disk.c:save": ["flush"], "cloud.c:save": ["upload"], "flush": ["upload"], "TWICE": ["upload"]},
    ),
    "cpp": (
        {
            "store.h": """
                namespace store {
                class Disk { public: void save(int times = 1); void sync(); };
                struct Cloud { void save() {} };
                }
            """,
            "store.cpp": """
                #include "store.h"
                namespace store {
                void Disk::save(int times) {}
                void Disk::sync() { save(); }
                }
            """,
            "jobs.cpp": """
                #include "store.h"
                using store::Cloud;
                class Fast : public store::Disk {
                  std::unique_ptr<Cloud> cloud;
                  void inherited() { this->save(2); }
                  void by_field() { cloud->save(); }
                };
                using namespace store;
                void by_maker() { auto disk = std::make_shared<Disk>(); disk->save(); }
            """,
        },
        {"store.cpp:3": ["Fast.inherited", "by_maker", "store.Disk.sync"], "Cloud::save": ["Fast.by_field"]},
    ),
    "csharp": (
        {
            "Disk.cs": """
                namespace Shop.Store;
                public partial class Disk { public void Save(int times = 1) {} }
                public class Cloud { public void Save() {} }
                public static class Extras { public static void Wipe(this Disk disk) {} }
            """,
            "Sync.cs": "namespace Shop.Store { public partial class Disk { void Sync() { Save(); } } }",
            "Job.cs": """
                using Shop.Store;
                using Remote = Shop.Store.Cloud;
                class Job : Disk {
                    Remote Spare { get; }
                    void Inherited() { base.Save(2); }
                    void ByProperty() { Spare?.Save(); }
                    void ByNew() { var disk = new Disk(); disk.Save(); disk.Wipe(); }
                }
            """,
        },
        {
            "Disk.Save": ["Job.ByNew", "Job.Inherited", "Shop.Store.Disk.Sync"],
            "Cloud.Save": ["Job.ByProperty"],
            "Wipe": ["Job.ByNew"],
        },
    ),
    "scala": (
        {
            "Store.scala": """
                package shop.store
                class Disk { def save(times: Int = 1): Unit = {} }
                object Disk { def open(): Disk = new Disk() }
                case class Cloud(name: String) { def save: Boolean = true }
            """,
            "Job.scala": """
                package jobs
                import shop.store.{Disk, Cloud => Remote}
                class Job(remote: Remote) extends Disk {
                  def inherited(): Unit = save()
                  def byField(): Unit = { remote.save }
                  def byResult(): Unit = { val disk = Disk.open(); disk.save(2) }
                }
            """,
        },
        {"Disk.save": ["Job.byResult", "Job.inherited"], "Cloud.save": ["Job.byField"]},
    ),
    "kotlin": (
        {
            "Store.kt": """
                package shop.store
                open class Disk {
                    fun save(times: Int = 1) {}
                    companion object {
                        fun open(): Disk = Disk()
                    }
                }
                class Cloud {
                    fun save() {}
                }
                fun String.slug(): String = this
            """,
            "Job.kt": """
                package jobs
                import shop.store.*
                import shop.store.Cloud as Remote
                class Job(val remote: Remote?) : Disk() {
                    fun inherited() { save() }
                    fun byField() { remote?.save() }
                }
                fun byResult(name: String) {
                    val disk = Disk.open()
                    disk.save(2)
                    name.slug()
                }
            """,
        },
        {"Disk.save": ["Job.inherited", "byResult"], "Cloud.save": ["Job.byField"], "slug": ["byResult"]},
    ),
    "swift": (
        {
            "Store.swift": """
                class Disk {
                    func save(times: Int = 1) {}
                    static func open() -> Disk? { return Disk() }
                }
                struct Cloud {}
            """,
            "Cloud.swift": "extension Cloud {\n    func save() {}\n}",
            "Job.swift": """
                class Job: Disk {
                    let remote: Cloud
                    func inherited() { save() }
                    func byField() { self.remote.save() }
                }
                func byResult() {
                    guard let disk = Disk.open() else { return }
                    disk.save(times: 2)
                }
                func byParameter(to cloud: Cloud) { cloud.save() }
            """,
        },
        {"Disk.save": ["Job.inherited", "byResult"], "Cloud.save": ["Job.byField", "byParameter"]},
    ),
    "ruby": (
        {
            "lib/store.rb": """
                module Store
                  module Logs
                    def log(text); end
                  end
                  class Disk
                    def save; end
                  end
                  class Cloud
                    def save; end
                  end
                end
            """,
            "lib/sync.rb": "class Store::Disk\n  def sync\n    save\n  end\nend",
            "lib/job.rb": """
                require_relative "store"
                class Job < Store::Disk
                  include Store::Logs
                  def initialize
                    @remote = Store::Cloud.new
                  end
                  def inherited
                    log "saving"
                    self.save
                  end
                  def by_field
                    @remote.save
                  end
                end
            """,
        },
        {"Disk#save": ["Job.inherited", "Store.Disk.sync"], "Cloud.save": ["Job.by_field"], "log": ["Job.inherited"]},
    ),
    "php": (
        {
            "Store.php": """
                <?php
                namespace Shop\\Store;
                class Disk {
                    public function save() {}
                    public static function open(): static { return new static(); }
                }
                class Cloud { public function save() {} }
                function helper() {}
            """,
            "Job.php": """
                <?php
                namespace Jobs;
                use Shop\\Store\\{Disk, Cloud as Remote};
                use function Shop\\Store\\helper;
                class Job extends Disk {
                    public function __construct(private Remote $remote) {}
                    function inherited() { parent::save(); }
                    function byField() { $this->remote->save(); }
                }
                function byResult() { $disk = \\Shop\\Store\\Disk::open(); $disk->save(); helper(); }
            """,
        },
        {"Disk::save": ["Job.inherited", "byResult"], "Cloud.save": ["Job.byField"], "helper": ["byResult"]},
    ),
}


@pytest.mark.parametrize("language", REPOSITORIES)
def test_calls_reach_only_what_they_name(tree, language):
    files, expected = REPOSITORIES[language]
    tree.write(files)
    assert {target: tree.callers(target) for target in expected} == expected
    assert [target for target in expected if tree.callers(target, guess=True)] == []
    assert tree.json("status")["partly_read"] == []


def test_a_function_that_is_returned_under_another_name_has_its_callers(tree):
    tree.write(
        {"a.js": "function shut() {}\nconst tools = () => ({ close: shut })\nfunction use() { tools().close() }"}
    )
    assert tree.callers("shut") == ["tools", "use"]


# Every function whose name starts with "on" calls `Disk.save`, and no other does.
IDIOMS = {
    "a.py": """
        from typing import Final, cast
        class Disk:
            def save(self): ...
        class Cloud:
            def save(self): ...
        def on_cast(thing):
            cast("Disk", thing).save()
        def on_items(disks: dict[Cloud, Disk]):
            for _, disk in disks.items():
                disk.save()
        def keys(disks: dict[Cloud, Disk]):
            for cloud in sorted(disks):
                cloud.save()
        def on_numbered(disks: list[Disk]):
            for _, disk in enumerate(sorted(disks)):
                disk.save()
        def on_rest(*disks: Disk):
            disks[0].save()
        DISK: Final = Disk()
        def on_final():
            DISK.save()
        def on_tuple(disks: tuple[Disk, ...]):
            [disk.save() for disk in disks]
        def on_generator(disks: Generator[Disk, None, None]):
            [disk.save() for disk in disks]
        def on_next(disks: list[Disk]):
            next(iter(disks)).save()
    """,
    "a.ts": """
        class Disk { save() {} }
        class Cloud { save() {} }
        class Feed<T> { listen(listener: Listener<T>) {} }
        type Listener<T> = (cloud: Cloud, item: T) => void
        function within<T>(name: string, work: (this: Cloud, disk: Disk) => T) {}
        function onEach(disks: Disk[]) { disks.filter(disk => true).forEach((disk, place) => disk.save()) }
        function onCallback() { within("a", disk => disk.save()) }
        function onGeneric(feed: Feed<Disk>) { feed.listen((cloud, disk) => disk.save()) }
        function other(feed: Feed<Disk>) { feed.listen((cloud, disk) => cloud.save()) }
        function onDeclared(things) { const disk: Disk = things[0]; disk.save() }
        function onFallback(disk?: Disk) { (disk ?? make()).save() }
        function tools() { const disk = new Disk(); return { disk, open: () => { return disk }, shut() {} } as const }
        function onProperty() { const { disk } = tools(); disk.save() }
        function onMethod() { tools().open().save() }
        function onRest(...disks: Disk[]) { disks[0].save() }
        interface Options { disk: Disk }
        function onOption({ disk }: Options) { disk.save() }
        function onRenamed({ disk: mine }: Options) { mine.save() }
        const disk = new Disk()
        function hidden({ disk = null }) { disk.save() }
        function hiddenInList([disk]) { disk.save() }
        function names(all) { all.map(() => { return new Disk() }) }
        function notReturned() { names().save() }
    """,
    "a.go": """
        package a
        type Disk int
        func (d Disk) save() {}
        type Cloud struct{}
        func (c *Cloud) save() {}
        const (
            First Disk = iota
            Second
        )
        func both() (*Cloud, Disk) { return nil, 0 }
        func onConstant() { Second.save() }
        func onSecond() { var cloud, disk = both(); disk.save() }
        func onCase(thing any) { switch it := thing.(type) { case *Cloud: ; case Disk: it.save() } }
        func several(x any) { switch it := x.(type) { case Disk, *Cloud: it.save(); case *Cloud, Disk: it.save() } }
    """,
    "A.java": """
        class Disk { void save() {} }
        class Cloud { void save() {} }
        @interface Stored { Disk where(); }
        class Jobs {
            void using(int times, Consumer<? super Disk> work) {}
            void onEach(List<Disk> disks) { disks.stream().filter(disk -> true).forEach(disk -> disk.save()); }
            void keys(Map<Cloud, Disk> disks) { disks.forEach((cloud, disk) -> cloud.save()); }
            void onCallback() { using(1, disk -> disk.save()); }
            void onAnnotation(Stored stored) { stored.where().save(); }
        }
    """,
    "A.cs": """
        class Disk { public void save() {} }
        class Cloud { public void save() {} }
        class Jobs {
            void With(Action<Cloud, Disk> work) {}
            void onEach(List<Disk> disks) { disks.ForEach(disk => disk.save()); }
            void onCallback() { With((cloud, disk) => disk.save()); }
            void other() { With((cloud, disk) => cloud.save()); }
        }
    """,
}


@pytest.mark.parametrize("path", IDIOMS)
def test_a_type_follows_from_where_a_value_comes(tree, path):
    tree.write({path: IDIOMS[path]})
    callers = {name.rpartition(".")[2] for name in tree.callers("Disk.save")}
    assert callers == set(re.findall(r"\bon\w+", IDIOMS[path]))
    assert tree.json("status")["partly_read"] == []
