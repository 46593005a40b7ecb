# Copy to .github/workflows/ in your site's repository. When public/sitemap-images.xml has changed, it commits the
# file and has the site deployed. Set these repository variables:
#   SITEMAP_IMAGES_GIT  the Git URL of this project
#   DEPLOY_WORKFLOW     if a workflow deploys the site: its file's name. It must have `on: workflow_dispatch`.
name: Image sitemap
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
concurrency: image-sitemap
permissions:
  contents: write
  actions: write  # to start DEPLOY_WORKFLOW
  pages: write  # to ask for a build of a site that GitHub Pages serves from a branch
jobs:
  crawl:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$PROJECT"
        env:
          PROJECT: ${{ vars.SITEMAP_IMAGES_GIT }}
      - uses: actions/cache/restore@v5
        with:
          path: ~/.local/state/sitemap-images
          key: sitemap-images-${{ github.run_id }}
          restore-keys: sitemap-images-
      - run: sitemap-images crawl https://example.com/ --out public --max-time 5h
      - uses: actions/cache/save@v5
        if: always()  # a run that was cut short resumes from it
        with:
          path: ~/.local/state/sitemap-images
          key: sitemap-images-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Commit
        id: commit
        run: |
          git add 'public/sitemap-images*'
          if git diff --cached --quiet; then exit; fi
          git config user.name sitemap-images
          git config user.email sitemap-images@example.com
          git commit -m "Update the image sitemap"
          # The branch may have moved during the crawl. In a rebase, "theirs" is this commit.
          for _ in 1 2 3; do
            if git pull --rebase --strategy-option=theirs && git push; then
              echo pushed=true >> "$GITHUB_OUTPUT"
              exit
            fi
          done
          exit 1
      # A push made by a workflow starts neither another workflow nor a build of GitHub Pages.
      - name: Deploy
        if: steps.commit.outputs.pushed || github.event_name == 'workflow_dispatch'
        env:
          GH_TOKEN: ${{ github.token }}
          DEPLOY_WORKFLOW: ${{ vars.DEPLOY_WORKFLOW }}
        run: |
          if [ -n "$DEPLOY_WORKFLOW" ]; then
            gh workflow run "$DEPLOY_WORKFLOW" --ref "$GITHUB_REF_NAME"
            exit
          fi
          has_pages=$(gh api "repos/$GITHUB_REPOSITORY" --jq .has_pages)
          if [ "$has_pages" != true ]; then
            echo "No GitHub Pages here: the host is expected to deploy on a push."
            exit
          fi
          build_type=$(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .build_type)
          if [ "$build_type" = workflow ]; then
            echo "::error::Set the repository variable DEPLOY_WORKFLOW to the workflow that deploys this site."
            exit 1
          fi
          gh api --method POST "repos/$GITHUB_REPOSITORY/pages/builds"
