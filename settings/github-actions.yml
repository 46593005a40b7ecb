# Copy to .github/workflows/ in your site's repository. It commits public/sitemap-images.xml when that changed.
# Set the repository variable SITEMAP_IMAGES_GIT to the Git URL of this project.
name: Image sitemap
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
concurrency: image-sitemap
permissions:
  contents: write
jobs:
  crawl:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "git+$PROJECT"
        env:
          PROJECT: ${{ vars.SITEMAP_IMAGES_GIT }}
      - uses: actions/cache/restore@v4
        with:
          path: ~/.local/state/sitemap-images
          key: sitemap-images-${{ github.run_id }}
          restore-keys: sitemap-images-
      - run: sitemap-images crawl https://example.com/ --out public --max-time 5h
      - uses: actions/cache/save@v4
        if: always()  # a run that was cut short resumes from it
        with:
          path: ~/.local/state/sitemap-images
          key: sitemap-images-${{ github.run_id }}-${{ github.run_attempt }}
      - run: |
          git add 'public/sitemap-images*'
          git diff --cached --quiet && exit
          git -c user.name=sitemap-images -c user.email=sitemap-images@example.com commit -m "Update the image sitemap"
          git push
