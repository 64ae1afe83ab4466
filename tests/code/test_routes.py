"""Each framework's routes, with their whole paths."""

import pytest

CASES = {
    "fastapi": (
        {
            "app/loans.py": """
                router = APIRouter(tags=["x"], prefix="/loans")
                @router.get("")
                def every(): ...
                @router.post("/{id}/renew")
                def renew(id): ...
            """,
            "app/config.py": 'class Settings:\n    API: str = "/api"\nsettings = Settings()',
            "app/api.py": """
                from app import loans
                router = APIRouter()
                router.include_router(loans.router, prefix="/v1")
            """,
            "app/run.py": """
                from app.api import router as api
                from app.config import settings
                app = FastAPI()
                app.include_router(api, prefix=settings.API)
            """,
            "tests/test_it.py": 'from app.loans import router\napp.include_router(router, prefix="/test")',
        },
        {"GET /api/v1/loans": "every", "POST /api/v1/loans/{id}/renew": "renew"},
    ),
    "flask": (
        {
            "auth.py": """
                bp = Blueprint("auth", __name__, url_prefix="/auth")
                @bp.route("/in", methods=("GET", "POST"))
                def sign_in(): ...
                def sign_out(): ...
                bp.add_url_rule("/out", view_func=sign_out, methods=["POST"])
            """,
            "app.py": 'def create():\n    from auth import bp\n    app.register_blueprint(bp, url_prefix="/me")',
        },
        {"GET|POST /me/in": "sign_in", "POST /me/out": "sign_out"},
    ),
    "django": (
        {
            "urls.py": 'urlpatterns = [path("shop/", include("shop.urls"))]',
            "shop/views.py": "def home(r): ...\ndef edit(r): ...\nclass BookViewSet: ...",
            "shop/urls.py": """
                from shop import views
                router = DefaultRouter()
                router.register("books", views.BookViewSet)
                urlpatterns = [
                    path("", views.home),
                    path("<id>/", include([path("edit/", login_required(views.edit))])),
                    path("api/", include(router.urls)),
                ]
            """,
        },
        {"ANY /shop/": "home", "ANY /shop/<id>/edit/": "edit", "ANY /shop/api/books": "BookViewSet"},
    ),
    "express": (
        {
            "books.js": """
                const router = express.Router();
                function list() {}
                function drop() {}
                router.get("/", list);
                router.route("/:id").get((req) => {}).delete(auth, drop);
                module.exports = router;
            """,
            "api.js": 'const api = Router();\napi.use("/books", auth, require("./books"));\nexport default api;',
            "app.js": 'import routes from "./api";\nconst app = express();\napp.use("/api", routes);',
        },
        {"GET /api/books": "list", "GET /api/books/:id": "(inline handler)", "DELETE /api/books/:id": "drop"},
    ),
    "express with a table of routers": (
        {
            "auth.js": 'const router = Router();\nrouter.post("/in", () => {});\nmodule.exports = router;',
            "app.js": """
                const auth = require("./auth");
                const table = [{ path: "/auth", route: auth }];
                table.forEach((each) => app.use(each.path, each.route));
            """,
        },
        {"POST /auth/in": "(inline handler)"},
    ),
    "next.js": (
        {
            "src/app/(shop)/api/[id]/route.ts": "export async function GET() {}\nexport const POST = guard(save);",
            "src/app/cart/page.tsx": "export default function Cart() {}",
            "pages/api/ping/index.ts": "export default (req, res) => {};",
        },
        {"GET /api/[id]": "GET", "POST /api/[id]": "POST", "GET /cart": "Cart", "ANY /api/ping": "ping"},
    ),
    "rails": (
        {
            "config/routes.rb": """
                Rails.application.routes.draw do
                  root "notes#home"
                  namespace :admin do
                    resources :books, only: %i[index show] do
                      post :lend, on: :member
                    end
                  end
                  scope "/v1" do
                    resources :libraries, only: [] do
                      resources :notes, except: :index
                    end
                  end
                end
            """,
            "books.rb": "class Admin::BooksController\n  def show; end\n  def lend; end\n  def edit; end\nend",
            "notes.rb": "class NotesController\n  def home; end\n  def index; end\n  def create; end\nend",
        },
        {
            "GET /": "NotesController.home",
            "GET /admin/books/:id": "Admin.BooksController.show",
            "POST /admin/books/:id/lend": "Admin.BooksController.lend",
            "POST /v1/libraries/:library_id/notes": "NotesController.create",
        },
    ),
    "spring": (
        {
            "Books.java": """
                @RestController @RequestMapping(path = "/books")
                class Books {
                  @GetMapping(produces = "text/html") void all() {}
                  @RequestMapping(method = RequestMethod.PUT, value = "/{id}") void put() {}
                }
            """
        },
        {"GET /books": "Books.all", "PUT /books/{id}": "Books.put"},
    ),
    "asp.net": (
        {
            "Controllers.cs": """
                [ApiController, Route("api/[controller]")]
                class Base {}
                class BooksController : Base {
                  [HttpGet] [Route("{id}")] public void One() {}
                  [HttpPost("~/lend")] public void Lend() {}
                }
                class DeskController : Controller { [HttpGet] public void Hours() {} }
            """,
            "Program.cs": 'var api = app.MapGroup("/v2");\napi.MapGet("ping", () => 1);',
        },
        {
            "GET /api/Books/{id}": "BooksController.One",
            "POST /lend": "BooksController.Lend",
            "GET /Desk/Hours": "DeskController.Hours",
            "GET /v2/ping": "(inline handler)",
        },
    ),
}


@pytest.mark.parametrize(("files", "wanted"), CASES.values(), ids=CASES)
def test_routes_have_their_whole_paths(tree, files, wanted):
    assert {each["reason"]: each["name"] for each in tree.write(files).json("entries")["entries"]} == wanted


def test_callers_name_the_whole_route(tree):
    assert tree.write(CASES["express"][0]).callers("list") == ["GET /api/books"]
