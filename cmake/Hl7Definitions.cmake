# Fetches the npm package that the lock file pins, and embeds its definitions in `target`.
function(levity_embed_hl7_definitions target)
  find_program(NPM npm REQUIRED)
  find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
  set(pinned ${PROJECT_SOURCE_DIR}/parsers/hl7/definitions)
  set(generator ${PROJECT_SOURCE_DIR}/scripts/hl7_definitions.py)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/hl7-definitions)
  file(MAKE_DIRECTORY ${folder})

  add_custom_command(OUTPUT ${folder}/fetched
    COMMAND ${CMAKE_COMMAND} -E copy ${pinned}/package.json ${pinned}/package-lock.json .
    COMMAND ${NPM} ci --prefix . --ignore-scripts --prefer-offline --no-audit --no-fund --no-update-notifier
      --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch fetched
    DEPENDS ${pinned}/package.json ${pinned}/package-lock.json
    WORKING_DIRECTORY ${folder}
    COMMENT "Fetching hl7-dictionary from npm"
    VERBATIM)
  # Assembled here, and not as a source of the target, because ccache cannot see what `.incbin` reads.
  add_custom_command(OUTPUT ${folder}/embed.o
    COMMAND ${PYTHON} ${generator} node_modules/hl7-dictionary definitions.txt
    COMMAND ${CMAKE_CXX_COMPILER} -c ${pinned}/embed.s -o embed.o
    DEPENDS ${folder}/fetched ${generator} ${pinned}/embed.s
    WORKING_DIRECTORY ${folder}
    COMMENT "Embedding the HL7 definitions"
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/embed.o)
  install(FILES ${pinned}/hl7-dictionary.LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
endfunction()
