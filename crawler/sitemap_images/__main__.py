from sitemap_images.cli import main

main()
