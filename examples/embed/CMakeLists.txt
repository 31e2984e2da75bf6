# Each of these is built only where its host's library is installed.
eddy_find_optional(GLIB glib-2.0 glib.h g_main_loop_new)
eddy_find_optional(SDL2 sdl2 SDL.h SDL_Init)

if(GLIB_FOUND)
  add_executable(example-glib glib.c)
  set_target_properties(example-glib PROPERTIES OUTPUT_NAME glib)
  target_link_libraries(example-glib PRIVATE eddy-static PkgConfig::GLIB)
endif()

if(SDL2_FOUND AND TARGET eddy-js)
  add_executable(example-game game.c)
  set_target_properties(example-game PROPERTIES OUTPUT_NAME game)
  target_link_libraries(example-game PRIVATE eddy-js PkgConfig::SDL2)
endif()
