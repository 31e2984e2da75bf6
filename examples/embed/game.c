/* An SDL2 game at 60 frames a second, whose rules are a script: game SCRIPT [ARGUMENT...]
 * The script gets 2 ms of each frame. F5 reloads it, also after it has failed or exited. */
#include <SDL.h>
#include <eddy/eddy.h>
#include <eddy/js_host.h>

enum { WIDTH = 640, HEIGHT = 400, MOST_SHAPES = 256 };
#define FRAME (EDDY_SECONDS(1) / 60)

static struct {
  SDL_Rect shapes[MOST_SHAPES];
  int shape_count;
  eddy_js *js;
  eddy_promise *update; /* the script's work on the latest frame */
  bool over;
} game;

/* --- What the script can call --- */

static int clear(eddy_js_invocation *call, void *data) {
  game.shape_count = 0;
  return 0;
}

static int pixels(eddy_js_invocation *call, size_t index) {
  double number = eddy_js_argument(call, index).number;
  return number > -WIDTH && number < 2 * WIDTH ? (int)number : -WIDTH;
}

static int draw(eddy_js_invocation *call, void *data) {
  if (game.shape_count == MOST_SHAPES)
    return eddy_fail(-ERANGE, "a frame has room for %d shapes", MOST_SHAPES);
  game.shapes[game.shape_count++] =
      (SDL_Rect){pixels(call, 0), pixels(call, 1), pixels(call, 2), pixels(call, 3)};
  return 0;
}

static int quit(eddy_js_invocation *call, void *data) {
  game.over = true;
  return 0;
}

/* --- The host --- */

static int show_error(eddy_error *error, void *data) {
  (void)fprintf(stderr, "script: %s\n", eddy_error_message(error));
  return 0;
}

static int load_script(char **words) {
  eddy_js_free(game.js);
  game.js = NULL;
  eddy_js_options options = {.arguments = words + 1,
                             .memory_limit = 64 << 20,
                             .time_limit = EDDY_SECONDS(2),
                             .on_uncaught = show_error};
  EDDY_TRY(eddy_js_new(&options, &game.js));
  EDDY_TRY(eddy_js_expose(game.js, "game.clear", clear, NULL));
  EDDY_TRY(eddy_js_expose(game.js, "game.draw", draw, NULL));
  EDDY_TRY(eddy_js_expose(game.js, "game.quit", quit, NULL));
  return eddy_js_run_file(game.js, words[0]);
}

/* A script that falls behind misses frames, and is not buried in calls. */
static void update_script(void) {
  if (!eddy_promise_settled(game.update))
    return;
  const Uint8 *keys = SDL_GetKeyboardState(NULL);
  eddy_js_value steering = eddy_js_number(keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT]);
  eddy_promise_release(game.update);
  game.update = eddy_js_call(game.js, "game.update", &steering, 1);
}

static void render(SDL_Renderer *renderer) {
  SDL_SetRenderDrawColor(renderer, 16, 24, 40, SDL_ALPHA_OPAQUE);
  SDL_RenderClear(renderer);
  SDL_SetRenderDrawColor(renderer, 240, 240, 240, SDL_ALPHA_OPAQUE);
  SDL_RenderFillRects(renderer, game.shapes, game.shape_count);
  SDL_RenderPresent(renderer);
}

static int play(eddy_loop *loop, SDL_Renderer *renderer, char **words) {
  EDDY_TRY(load_script(words));
  eddy_time start = eddy_now();
  long frames = 0;
  for (; !game.over; frames++) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
      if (event.type == SDL_QUIT)
        game.over = true;
      else if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_F5)
        EDDY_TRY(load_script(words));
    }
    update_script();
    EDDY_TRY(eddy_loop_run_for(loop, EDDY_MS(2)));
    render(renderer);
    eddy_time until_next = FRAME - (eddy_now() - start) % FRAME;
    SDL_Delay(until_next / EDDY_MS(1) + 1);
  }
  double seconds = (double)(eddy_now() - start) / EDDY_SECONDS(1);
  printf("%ld frames, %.1f a second\n", frames, (double)frames / seconds);
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    (void)fprintf(stderr, "usage: %s SCRIPT [ARGUMENT...]\n", argv[0]);
    return 2;
  }
  SDL_Window *window;
  SDL_Renderer *renderer;
  if (SDL_Init(SDL_INIT_VIDEO) ||
      SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, 0, &window, &renderer)) {
    (void)fprintf(stderr, "cannot open a window: %s\n", SDL_GetError());
    return 1;
  }
  eddy_loop *loop = NULL;
  int status = eddy_loop_new(&(eddy_loop_options){.on_unhandled_rejection = show_error}, &loop)
                   ?: play(loop, renderer, argv + 1);
  if (status < 0)
    (void)fprintf(stderr, "cannot go on: %s\n", strerror(-status));
  eddy_promise_release(game.update);
  eddy_js_free(game.js);
  eddy_loop_free(loop);
  SDL_DestroyRenderer(renderer);
  SDL_DestroyWindow(window);
  SDL_Quit();
  return status < 0;
}
