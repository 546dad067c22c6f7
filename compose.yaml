# docker compose run --rm lorebot init     writes config.toml in the volume
# docker compose up -d
#
# For a local model, give init the provider "ollama" and the base URL
# http://ollama:11434/v1, and then:
#
# docker compose --profile ollama up -d
# docker compose exec ollama ollama pull llama3.1:8b
services:
  lorebot:
    build: .
    restart: unless-stopped
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  ollama:
    image: ollama/ollama
    profiles:
      - ollama
    restart: unless-stopped
    environment:
      # Room for a whole prompt and its reply. Ollama cuts a longer one silently.
      OLLAMA_CONTEXT_LENGTH: "8192"
    volumes:
      - ollama:/root/.ollama

volumes:
  data:
  ollama:
