set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Bounds checks in the standard containers stay on: a crash is better than an altered message.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:-z,relro,-z,now,--as-needed)

if(LEVITY_SANITIZE)
  add_compile_options(-fsanitize=${LEVITY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LEVITY_SANITIZE})
endif()

# A static library of every source in the current folder. Includes are written from the project's root.
function(levity_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/module/[^/]*$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} ${ARGN})
  levity_precompile(${name})
endfunction()

# A module of the sources in `folder`/module, for load_module(). It takes Levity's own functions from the program that
# loads it, so it links only its heavy libraries, which are the other arguments.
function(levity_module name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/module/*.cpp)
  add_library(levity-${name} MODULE ${sources})
  target_include_directories(levity-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(levity-${name} PRIVATE fmt::fmt Boost::headers ${ARGN})
  set_target_properties(levity-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS levity-${name} DESTINATION ${CMAKE_INSTALL_BINDIR}/../lib/levity)
  add_dependencies(levity-modules levity-${name})
endfunction()
add_custom_target(levity-modules)

# For a program that loads modules.
function(levity_host target)
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(${target} levity-modules)
endfunction()

# Most of a file's compile time goes to the same standard headers.
function(levity_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <any> <chrono> <condition_variable> <deque> <filesystem>
    <functional> <map> <memory> <optional> <set> <span> <sstream> <stop_token> <string> <thread> <unordered_map>
    <variant> <vector> <fmt/format.h> ${ARGN})
  # Without the timestamp, ccache can reuse a precompiled header.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
