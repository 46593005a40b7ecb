"""All that knows Scrapy: the spiders, their middlewares and the item pipelines."""
