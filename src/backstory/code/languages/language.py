"""All that the extractor and the resolver need to be told about a language."""

import re
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct
from tree_sitter import Node

from backstory.code.languages.layout import Layout
from backstory.code.syntax.expressions import Reader, Rule, passed_to, split_path
from backstory.code.syntax.facts import MODULE, Expression


def _arguments(call: Node) -> list[Node]:
    """The arguments of a call, without any comments among them."""
    listed = call.child_by_field_name("arguments")
    return [node for node in listed.named_children if not node.is_extra] if listed else []


def _definition_path(node: Node, text: str, kind: str) -> Expression:
    """The owners and name in `Owner<T>::name`."""
    if text.isidentifier():
        return (text,)
    return split_path(re.sub(r"(?<!operator)<.*>", "", text))


def by_method(results: Mapping[str, str]) -> dict[str, str]:
    """A language's `library_results`, from each result with the methods that give it, between spaces."""
    return {method: gives for gives, methods in results.items() for method in methods.split()}


class Language(Struct, frozen=True, kw_only=True):
    name: str
    family: str = ""  # languages of one family call each other; by default the name
    grammar: str = ""  # `module` or `module:function`
    queries: tuple[str, ...] = ()  # names of `.scm` files; by default the language's own

    # Reading a file.
    expressions: Mapping[str, Rule] = {}
    prepare: Callable[[bytes], bytes] | None = None  # rewrites the source for the parser, keeping every offset
    translate: Callable[[str, str], str] | None = None  # from a template and its path to code on the same lines
    is_component: bool = False  # the whole file is its default export
    is_basic: bool = False  # only its symbols and the names in its calls are read
    arguments: Callable[[Node], list[Node]] = _arguments
    definition_path: Callable[[Node, str, str], Expression] = _definition_path  # any owners, then the name
    declared_name: Callable[[Node], Node] = lambda node: node
    declared_type: Callable[[Node, str, Reader], str] | None = None  # of a declaration, given the type that it spells
    pattern_names: Callable[[Node, Expression, Reader], Iterable[tuple[str, Expression]]] = lambda *_: ()
    calls_in_tokens: Callable[[Node, Reader], Iterable[tuple[Expression, Node, Node]]] = lambda *_: ()
    passed_to: Callable[[Node, Node], Expression] = passed_to  # from a closure and one of its parameters
    has_default: Callable[[Node, str], bool] = lambda parameter, text: "=" in text.replace("=>", "")
    bare_import: Callable[[str], tuple[str, Expression]] = lambda module: ("", ())  # the name and value it binds
    import_path: Callable[[Expression], Expression] = lambda path: (MODULE, *path)
    names_closures: bool = False  # `f = () => {}` defines a function

    # Modules. Without `find_module`, names live in namespaces that span files.
    find_module: Callable[[str, str, Layout], str | None] | None = None  # from an import and the importing file
    module_files: tuple[str, ...] = ()  # endings that turn a module into its file
    submodules: bool = False  # a module in a package's folder is a member of the package
    folder_packages: bool = False  # a package is a folder, whatever it calls itself
    outer_namespaces: bool = False  # code in `a.b` sees the names of `a`
    module_tree: bool = False  # modules nest, inline too, and `super` is the one above
    default_exports: bool = False  # a module that is called or extended stands for its default export
    hidden_scope: bool = False  # names also come from places that are not read: includes, build files, receivers
    library_names: frozenset[str] = frozenset()  # in a hidden scope, the types that are a library's without a capital
    file_private: str = ""  # a pattern for the signatures that other files cannot see

    # Classes.
    self_names: frozenset[str] = frozenset({"this"})
    super_names: frozenset[str] = frozenset({"super"})
    constructor: str = ""  # its name, if not the class's
    inherits_constructors: bool = False  # a class without a constructor runs its base's
    super_constructs: bool = True  # `super(...)` runs the base's constructor
    prototypes: bool = False  # a function may be a class, and be given its methods one by one
    getter: str = ""  # a pattern for the signatures of methods that run when they are named
    implicit_self: bool = False  # members are in scope inside their class
    open_classes: bool = False  # members may be written outside the class's body
    structural: bool = False  # a type implements an interface by having its methods
    calls_skip_variables: bool = False  # `size()` never means a variable called `size`
    calls_without_brackets: bool = False
    calls_look_outwards: bool = False  # a call that fits no member of its class means a function outside it
    extensions: bool = False  # a method may be added to any type, and is then seen only where it is imported

    # Types.
    dynamic: bool = False  # a variable may hold any of the values assigned to it
    names_tell_types: bool = False  # by convention an undeclared `order` is an `Order`
    overloads: bool = False
    converts_implicitly: bool = False  # a constructor may turn an argument into a parameter's class
    labels_arguments: bool = False
    exact_argument_counts: bool = False  # a call whose count fits no overload means some other function
    capitals_mean_classes: bool = True  # by convention, calling a library's `Name()` makes an instance of it
    wrappers: frozenset[str] = frozenset()  # generic types that stand for their first argument
    library_results: Mapping[str, str] = {}  # what well-known methods give: a type, steps, or "" for the receiver
    element_callbacks: frozenset[str] = frozenset()  # well-known methods that call a function with each element
    receiver_callbacks: frozenset[str] = frozenset()  # and those that call it with their receiver

    # What can be called from outside the repository, as a pattern for signatures.
    exported: str = r"^(?!.*\bprivate\b)"
    implicit_calls: str = r"main$"  # a pattern for the names that the runtime calls
